"""Where bytes go to or come from, and every rule by which a client refuses to go there.

A dialect reads its own shape into a `Target`. `check` then applies the rules that need nothing else, and
`resolve` those that depend on where the client is talking to.
"""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.parse import SplitResult, urlsplit

from mcp_files.protocol.addresses import Allowlist, is_loopback
from mcp_files.protocol.errors import JSON, Violation
from mcp_files.protocol.media import TOKEN

_PATH = re.compile(r"(/(?!\.\.?(/|\Z))[A-Za-z0-9_~.-]+)+")
_URL_CHARACTERS = re.compile(r"[!-\[\]-~]+")  # parsers disagree about spaces, backslashes and non-ASCII
_AUTHORITY = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w-]{1,63}(\.[\w-]{1,63})*\.?)(:[0-9]*)?")
_HEADER_VALUE = re.compile(r"([!-~\x80-\xff]([\t -~\x80-\xff]*[!-~\x80-\xff])?)?")
_FIELD_NAME = re.compile(r'[^\x00-\x1f\x7f-\x9f"\\]+')

# The Fetch standard's forbidden request headers, and Authorization.
_FORBIDDEN = re.compile(
    r"accept-charset|accept-encoding|access-control-request-(headers|method)|authorization|connection"
    r"|content-length|cookie2?|date|dnt|expect|host|keep-alive|origin|referer|set-cookie|te|trailer"
    r"|transfer-encoding|upgrade|via|proxy-.*|sec-.*"
)
_METHOD_OVERRIDE = re.compile(r"x-http-method|x-http-method-override|x-method-override")
_FORBIDDEN_METHODS = {"CONNECT", "TRACE", "TRACK"}
_REROUTING = re.compile(rf"forwarded|x-original-url|x-rewrite-url|x-forwarded-.*|{_METHOD_OVERRIDE.pattern}")
_DESCRIBES_BODY = re.compile(r"content-(type|encoding|range|digest)|repr-digest")


@dataclass(frozen=True)
class Form:
    """A multipart body: these fields in order, and then the file."""

    file_field: str
    fields: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, repr=False)  # every part of it may be a secret
class Target:
    """One HTTP request that moves a file: to a `url`, or to a `path` under the MCP address."""

    method: str
    url: str | None = None
    path: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    form: Form | None = None
    include: bool = False
    """Whether the client attaches its MCP credential."""
    expires: float | None = None


@dataclass(frozen=True)
class Vantage:
    """Where a client stands: what it knows of the server, and what its operator allows."""

    address: str | None
    """The MCP address, after any redirect; None on stdio."""
    canonical: str | None = None
    """The server's canonical URI, if authorization revealed one."""
    allow: Allowlist = field(default_factory=Allowlist)


def check(target: Target) -> Target:
    require((target.url is None) != (target.path is None), "it must have exactly one of url and path")
    if target.url is not None:
        url = split_url(target.url)
        require(url.scheme in ("https", "http") and bool(url.hostname), "its url is not an absolute https URL")
        require("@" not in url.netloc, "its url has a user name or password")
        require(_AUTHORITY.fullmatch(url.netloc) is not None, "its url's host is malformed")
    else:
        require(_PATH.fullmatch(target.path or "") is not None, "its path is not a run of plain segments")
    _check_headers(target)
    if target.form:
        _check_form(target, target.form)
    return target


def resolve(target: Target, vantage: Vantage) -> str:
    """The URL to request."""
    if vantage.address is None:
        require(target.url is not None and not target.include, "on stdio only a url with credentials 'omit' works")
    if target.url is None:
        base = split_url(vantage.address or "")
        host = base.hostname or ""
        require(base.scheme == "https" or is_loopback(host) or host in vantage.allow, "it is a path over plain http")
        return base._replace(path=base.path.rstrip("/") + (target.path or ""), fragment="").geturl()
    url = split_url(target.url)
    host = url.hostname or ""
    allowed_http = is_loopback(host) and host in vantage.allow
    require(url.scheme == "https" or allowed_http, "its url is plain http, which needs loopback on the allowlist")
    if target.include:
        server = vantage.canonical or vantage.address or ""
        require(origin(target.url) == origin(server), "it asks for the MCP credential at another origin")
    return target.url


def resolve_securely(target: Target, vantage: Vantage) -> str:
    """The older dialects have no exception for loopback. Ours is for development, where MCP itself has no TLS."""
    url = resolve(target, vantage)
    downgrade = split_url(url).scheme == "http" and split_url(vantage.address or "").scheme == "https"
    require(not downgrade, "its url is plain http")
    return url


def needs_address_check(target: Target, vantage: Vantage) -> bool:
    """A `path` goes where MCP requests already go, which is trusted if it is https or on this machine."""
    base = split_url(vantage.address or "")
    return target.path is None or not (base.scheme == "https" or is_loopback(base.hostname or ""))


def may_repeat(status: int | None) -> bool:
    """Whether a PUT or GET that got this status, or no response, could succeed if sent again."""
    return status is None or status in (408, 429) or (status >= 500 and status != 507)


def origin(url: str) -> tuple[str, str | None, int]:
    parts = split_url(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def split_url(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        valid = parts.port != 0 and (not url or _URL_CHARACTERS.fullmatch(url) is not None)
    except ValueError:
        valid = False
    require(valid, "its url is malformed")
    return parts


def read_members(value: Any, required: dict[str, type], optional: dict[str, type], *, closed: bool) -> JSON:
    """An object's members, less nulls and `_meta`. If `closed`, one that is not listed spoils it."""
    require(isinstance(value, dict), "part of it is not an object")
    members = {name: member for name, member in value.items() if member is not None and name != "_meta"}
    types = required | optional
    require(not closed or members.keys() <= types.keys(), "it has a member that the extension does not define")
    for name, kind in types.items():
        require(name in members or name not in required, f"it lacks {name}")
        require(name not in members or isinstance(members[name], kind), f"its {name} has the wrong type")
    return members


def read_strings(members: JSON) -> dict[str, str]:
    strings = {name: value for name, value in members.items() if value is not None}
    require(all(isinstance(value, str) for value in strings.values()), "a header or field value is not a string")
    return strings


def read_time(text: str | None) -> float | None:
    """A time without an offset is UTC. The member is advice, so one that cannot be read is ignored."""
    try:
        moment = datetime.fromisoformat((text or "").upper())
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def write_time(moment: float | None) -> str | None:
    return None if moment is None else datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise Violation(f"the server's target was refused: {problem}")


def _check_headers(target: Target) -> None:
    require(len({name.lower() for name in target.headers}) == len(target.headers), "it lists a header twice")
    for spelling, value in target.headers.items():
        require(bool(re.fullmatch(TOKEN, spelling) and _HEADER_VALUE.fullmatch(value)), "it has a malformed header")
        name = spelling.lower()
        methods = {method.strip().upper() for method in value.split(",")}
        overrides = _METHOD_OVERRIDE.fullmatch(name) and methods & _FORBIDDEN_METHODS
        require(not (_FORBIDDEN.fullmatch(name) or overrides), "it has a header that a server may not set")
        if target.path is not None or target.include:
            require(not _REROUTING.fullmatch(name), "it has a header that could reroute the request")
        if target.form:
            require(not _DESCRIBES_BODY.fullmatch(name), "it has a form, and a header that describes the body")


def _check_form(target: Target, form: Form) -> None:
    require(target.method == "POST", "it has a form, but its method is not POST")
    names = [name for name, _ in form.fields]
    require(all(_FIELD_NAME.fullmatch(name) for name in [form.file_field, *names]), "a form field's name is malformed")
    require(form.file_field not in names, "a form field has the name of the file's field")
    require(
        not any(re.search(r"[\r\n\x00]", value) for _, value in form.fields), "a form value has a line break or NUL"
    )
