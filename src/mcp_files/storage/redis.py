"""A ledger in Redis or Valkey, for replicas on several machines.

    PREFIX:format       the format version
    PREFIX:record:KEY   a record, which Redis expires itself
    PREFIX:holds        a hash of size:KEY, owner:KEY, note:KEY and due:KEY
    PREFIX:until        the holds' keys, sorted by when they run out
    PREFIX:usage        a hash of the bytes held, by owner and in all

No command is ever sent twice: a claim whose answer was lost would be told that it had lost.
"""

import logging
import math
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import redis
import redis.asyncio

from mcp_files.storage.base import FORMAT, Ledger, Quota

logger = logging.getLogger("mcp_files")

TIMEOUT = 5  # seconds, for each of: a free connection, connecting, an answer
OPTIONS: dict[str, Any] = {"socket_timeout": TIMEOUT, "socket_connect_timeout": TIMEOUT, "decode_responses": True}
EVERYONE = "*"

PRELUDE = f"""
local holds, expiry, usage = KEYS[1], KEYS[2], KEYS[3]
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local function get(field, key) return redis.call('HGET', holds, field .. ':' .. key) end
local function used(owner) return tonumber(redis.call('HGET', usage, owner) or 0) end
local function count(owner, change)
    for _, name in ipairs({{owner, '{EVERYONE}'}}) do
        if redis.call('HINCRBY', usage, name, string.format('%d', change)) == 0 then redis.call('HDEL', usage, name) end
    end
end
"""
HOLD = f"""
local key, owner, size, note, seconds, total, per_owner = unpack(ARGV)
owner = get('owner', key) or owner
local change = size - (get('size', key) or 0)
if change > 0 and (used('{EVERYONE}') + change > tonumber(total) or used(owner) + change > tonumber(per_owner)) then
    return 0
end
redis.call('HSET', holds, 'size:' .. key, size, 'owner:' .. key, owner, 'note:' .. key, note)
redis.call('ZADD', expiry, 'NX', now + seconds, key)
count(owner, change)
return 1
"""
EXTEND = """
local key, seconds = unpack(ARGV)
if not get('size', key) or get('due', key) then return 0 end
redis.call('ZADD', expiry, 'GT', now + seconds, key)
return 1
"""
DUE = """
local limit, seconds = unpack(ARGV)
local found = {}
for _, key in ipairs(redis.call('ZRANGE', expiry, '-inf', now, 'BYSCORE', 'LIMIT', 0, limit)) do
    redis.call('HSET', holds, 'due:' .. key, 1)
    redis.call('ZADD', expiry, now + seconds, key)
    table.insert(found, {key, get('note', key)})
end
return found
"""
RELEASE = """
for _, key in ipairs(ARGV) do
    if redis.call('ZREM', expiry, key) == 1 then
        count(get('owner', key), -get('size', key))
        redis.call('HDEL', holds, 'size:' .. key, 'owner:' .. key, 'note:' .. key, 'due:' .. key)
    end
end
"""


class RedisLedger(Ledger):
    """The URL is redis-py's, with one more parameter: `prefix`, which tells apart servers that share a database."""

    shared = True

    def __init__(self, url: str, *, durable: bool = True) -> None:
        try:
            url, self._prefix = _read_url(url)
            with redis.Redis.from_url(url, **OPTIONS) as client:
                problem = self._inspect(client, durable)
        except (ValueError, TypeError):  # their text would quote part of the URL
            problem = "its URL is malformed or has an unsupported parameter; percent-encode the password"
        except redis.RedisError as error:
            problem = str(error)
        if problem:
            raise ValueError(f"the Redis ledger cannot be used: {problem}")
        pool = redis.asyncio.BlockingConnectionPool.from_url(url, max_connections=50, timeout=TIMEOUT, **OPTIONS)
        self._redis: Any = redis.asyncio.Redis.from_pool(pool)
        self._keys = [f"{self._prefix}:{name}" for name in ("holds", "until", "usage")]
        self._hold, self._extend, self._due, self._release = (
            self._redis.register_script(PRELUDE + script) for script in (HOLD, EXTEND, DUE, RELEASE)
        )

    async def get(self, key: str) -> str | None:
        value: str | None = await self._redis.get(self._record(key))
        return value

    async def put(self, key: str, value: str, seconds: float) -> None:
        if seconds > 0:
            await self._redis.set(self._record(key), value, px=math.ceil(seconds * 1000))
        else:
            await self._redis.delete(self._record(key))

    async def claim(self, key: str, value: str, seconds: float) -> bool:
        return bool(await self._redis.set(self._record(key), value, px=math.ceil(seconds * 1000), nx=True))

    async def hold(self, key: str, owner: str, size: int, note: str, seconds: float, quota: Quota) -> bool:
        return bool(await self._hold(self._keys, [key, owner, size, note, seconds, quota.total, quota.per_owner]))

    async def extend(self, key: str, seconds: float) -> bool:
        return bool(await self._extend(self._keys, [key, seconds]))

    async def usage(self, owner: str) -> tuple[int, int]:
        total, owned = await self._redis.hmget(f"{self._prefix}:usage", [EVERYONE, owner])
        return int(total or 0), int(owned or 0)

    async def due(self, limit: int, seconds: float) -> dict[str, str]:
        return dict(await self._due(self._keys, [limit, seconds]))

    async def release(self, *keys: str) -> None:
        await self._release(self._keys, keys)

    async def aclose(self) -> None:
        await self._redis.aclose()

    def _record(self, key: str) -> str:
        return f"{self._prefix}:record:{key}"

    def _inspect(self, client: Any, durable: bool) -> str | None:
        """What is wrong with this server, if anything. A record that it forgot could let a tool run twice."""
        info = client.info()
        if info.get("cluster_enabled"):
            return "it is a cluster; use a single primary"
        if info.get("maxmemory") and info.get("maxmemory_policy") != "noeviction":
            return "it evicts keys when it is full, so a tool could run twice; set maxmemory-policy to noeviction"
        if durable and not info.get("aof_enabled"):
            logger.warning("Redis has appendonly off: if it restarts, uploads may be lost and a tool may run twice")
        client.set(f"{self._prefix}:format", FORMAT, nx=True)
        if (found := client.get(f"{self._prefix}:format")) != str(FORMAT):
            return f"it has format {found!r}, and this release reads {FORMAT}"
        return None


def _read_url(url: str) -> tuple[str, str]:
    """The URL for redis-py, and our prefix."""
    parts = urlsplit(url)
    if "@" in parts.path + parts.fragment or (parts.query and "@" in parts.query.partition("=")[0]):
        raise ValueError("part of the password would be taken for the host")
    options = dict(parse_qsl(parts.query))
    prefix = options.pop("prefix", "mcp-files")
    if any(name.startswith("retry") for name in options):
        raise ValueError("no command may be sent twice")
    scheme = parts.scheme.replace("valkey", "redis")
    if not (parts.netloc or scheme == "unix"):
        raise ValueError("it has no host")
    return f"{scheme}://{parts.netloc}{parts.path}?{urlencode(options)}", prefix
