"""The files in one call: found by the schema, read by their dialects, and at last made `File`s."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from mcp_files.protocol import media
from mcp_files.protocol.dialects.base import Dialect
from mcp_files.protocol.errors import Reason, Refusal
from mcp_files.protocol.files import Argument, FileInfo, Rule, digest_of, too_large
from mcp_files.protocol.markers import Slot
from mcp_files.protocol.tokens import read_file_uri
from mcp_files.server.context import Identity
from mcp_files.server.core import Core
from mcp_files.server.file import File, inline_file, staged_file
from mcp_files.server.intake import digest_chunks
from mcp_files.server.settings import Settings
from mcp_files.server.staging import outage_as_refusal
from mcp_files.storage.threads import in_thread


@dataclass
class Entry:
    slot: Slot
    rule: Rule
    dialect: Dialect
    argument: Argument
    file: File | None = None
    """Set once the bytes are here and have been checked."""

    @property
    def key(self) -> str:
        """How an upload request, and the state, name this file."""
        return self.argument.id or self.slot.label

    @property
    def size(self) -> int:
        return self.file.size if self.file else self.argument.info.size or 0


def check_depth(value: Any, limit: int) -> None:
    level = [value]
    for _ in range(limit):
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise Refusal(Reason.INVALID_ARGUMENTS, f"the arguments nest deeper than the limit of {limit} (max_depth)")


def check_count(count: int, settings: Settings) -> None:
    if count > settings.max_files:
        message = f"the call has more files than the limit of {settings.max_files} (max_files)"
        raise Refusal(Reason.TOO_MANY_FILES, message, maxFiles=settings.max_files)


def check_together(arguments: Sequence[Argument], settings: Settings) -> None:
    """The rules about all the files of a call at once."""
    for file_id, count in Counter(argument.id for argument in arguments if argument.id).items():
        if count > 1:
            raise Refusal(Reason.DUPLICATE_ID, f"{count} files have the id {file_id!r}; give each its own")
    check_inline(sum(len(argument.data or b"") for argument in arguments), settings)


def check_inline(inline: int, settings: Settings) -> None:
    if inline > settings.max_inline_bytes:
        message = f"the call has {inline} bytes inline, over the limit of {settings.max_inline_bytes} (maxInlineBytes)"
        advice = "; send the file out of band" if settings.upload else ""
        raise Refusal(Reason.INLINE_TOO_LARGE, message + advice, maxInlineBytes=settings.max_inline_bytes)


def check_total(entries: Sequence[Entry], settings: Settings) -> None:
    total = sum(entry.size for entry in entries)
    if total > settings.max_call_size:
        message = f"the files have {total} bytes together, over the limit of {settings.max_call_size} (max_call_size)"
        raise Refusal(Reason.TOO_LARGE, message, maxSize=settings.max_call_size, actualSize=total)


async def file_at_hand(core: Core, identity: Identity, argument: Argument, rule: Rule) -> File:
    """An inline file, or the one that a file URI names."""
    if argument.data is None:
        file_id, _ = read_file_uri(core.keys, argument.uri or "", identity.owner, time.time())
        return await confirmed_file(core, identity, file_id, rule)
    info, data = argument.info, argument.data
    digest = await in_thread(digest_of, data) if info.digest or rule.needs_digest else None
    info.check_bytes(len(data), digest)
    mime_type = media.judge(rule.accept, info.mime_type, data[: media.HEAD_SIZE])
    return inline_file(replace(info, mime_type=mime_type, digest=digest), data)


async def confirmed_file(
    core: Core, identity: Identity, file_id: str, rule: Rule, declared: FileInfo | None = None
) -> File:
    """Step 3 of a retry: the store has the bytes, and they have the declared size and digest and an accepted type."""
    with outage_as_refusal():
        recorded, blob = await core.staging.confirm(file_id, identity.token)
        store, info = core.staging.store_for(blob.destination), blob.info
        declared = declared or recorded
        if blob.destination not in (None, rule.destination):
            raise Refusal(Reason.INVALID_FILE, "this file was uploaded for another tool; upload it again")
        if rule.max_size is not None and (info.size or 0) > rule.max_size:
            raise too_large(rule.max_size, info.size or 0)
        file = staged_file(store, blob)
        if info.digest is None and (declared.digest or rule.needs_digest) and store.readable:
            info = replace(info, digest=await digest_chunks(file.chunks()))
        if info.digest is None and rule.needs_digest:
            raise Refusal(Reason.DIGEST_MISMATCH, "the tool needs a verified digest, which its destination cannot give")
        # A digest that nobody could verify is not held against the file, and the tool is not told of it.
        declared.check_bytes(info.size or 0, info.digest or declared.digest)
        if store.readable and rule.accept:
            info = replace(info, mime_type=media.judge(rule.accept, info.mime_type, await in_thread(_head, file)))
        elif store.direct and not media.matches(rule.accept, info.mime_type):
            raise media.not_accepted(rule.accept, "the file's type is unknown, and its destination cannot inspect it")
        return file if info is blob.info else staged_file(store, replace(blob, info=info))


def _head(file: File) -> bytes:
    with file.open() as stream:
        return stream.read(media.HEAD_SIZE)
