"""Grants, as the targets, links and file URIs that clients are given."""

import secrets
from dataclasses import replace
from urllib.parse import quote, urlsplit

from mcp_files.protocol.addresses import is_loopback
from mcp_files.protocol.dialects import LINK
from mcp_files.protocol.dialects.base import Dialect
from mcp_files.protocol.dialects.draft import Draft
from mcp_files.protocol.errors import Reason, Refusal
from mcp_files.protocol.multipart import FILE_FIELD
from mcp_files.protocol.targets import Form, Target, check, split_url
from mcp_files.protocol.tokens import Grant, Keyring, file_uri
from mcp_files.server.context import Caller
from mcp_files.server.settings import Settings
from mcp_files.server.staging import Staging
from mcp_files.storage import Blob

SEGMENT = "_files"  # the transfer endpoints are at MCP_ADDRESS/_files/NAME
TOKEN_HEADER = "Mcp-Files-Token"
UPLOAD, DOWNLOAD, LINK_UPLOAD = "upload", "download", "link"
REDIRECT_FIELDS = ("redirect", "success_action_redirect")  # S3's, which other stores copy


def new_id() -> str:
    return secrets.token_hex(12)


class Issuer:
    def __init__(self, settings: Settings, keys: Keyring, staging: Staging) -> None:
        self._settings = settings
        self._keys = keys
        self._staging = staging

    def can_transfer(self, caller: Caller) -> bool:
        """On stdio there are no endpoints of ours, so only a store with its own will do."""
        store = self._staging.store
        return caller.request is not None or (store.direct and store.https)

    def can_upload(self, caller: Caller) -> bool:
        return self._settings.upload and self.can_transfer(caller)

    def uri(self, grant: Grant) -> str:
        return file_uri(self._keys, grant.id, grant.owner, grant.keep_until)

    async def upload_target(self, caller: Caller, dialect: Dialect, grant: Grant) -> Target:
        store = self._staging.store_for(grant.destination)
        form = self._settings.form and dialect.has_forms
        # A store's own target can enforce only a size that it is told.
        if store.direct and grant.size is not None and grant.size <= store.max_direct_size:
            form = form and grant.call is not None  # a form may stay writable, and a file URI's bytes must not change
            return _vetted(await self._staging.expect(grant, form, caller.identity.token), caller, dialect)
        if store.direct and caller.request is None:
            limit = min(store.max_direct_size, self._settings.max_file_size)
            raise Refusal(Reason.MODE_NOT_ALLOWED, f"on stdio an upload must declare its size, {limit} bytes at most")
        return self._target(caller, dialect, "POST" if form else "PUT", grant)

    async def download_target(self, caller: Caller, dialect: Dialect, grant: Grant, blob: Blob | None) -> Target:
        if blob and self._staging.store.direct:
            return _vetted(await self._staging.store.download_target(blob, grant.expires), caller, dialect)
        if dialect is LINK:
            return Target("GET", self.link(caller, DOWNLOAD, grant), expires=grant.expires)
        return self._target(caller, dialect, "GET", grant)

    def link(self, caller: Caller, purpose: str, grant: Grant) -> str:
        """A browser sends no headers, so here the token has to be in the URL."""
        return f"{self._address(caller)}/{SEGMENT}/{self._keys.sign(purpose, grant.pack())}"

    def _target(self, caller: Caller, dialect: Dialect, method: str, grant: Grant) -> Target:
        include = self._settings.credentials == "include" and isinstance(dialect, Draft)
        form = Form(FILE_FIELD) if method == "POST" else None
        if form or include:
            grant = replace(grant, form=form is not None, include=include)
        headers = {TOKEN_HEADER: self._keys.sign(DOWNLOAD if method == "GET" else UPLOAD, grant.pack())}
        target = Target(method, None, f"/{SEGMENT}/{grant.id}", headers, form, include, grant.expires)
        style = self._settings.target
        has_https_url = (self._settings.public_url or "").startswith("https:")
        if dialect.needs_url or caller.request is None or style == "url" or (style == "auto" and has_https_url):
            return replace(target, path=None, url=f"{self._address(caller)}{target.path}")
        return target

    def _address(self, caller: Caller) -> str:
        """The MCP address as clients see it. The Host header is the client's to forge, so it builds nothing."""
        request = caller.request
        if request is None:
            raise Refusal(Reason.MODE_NOT_ALLOWED, "a server on stdio has no address for a link or a target")
        path = quote(request.scope["path"]).rstrip("/")
        if public_url := self._settings.public_url:
            return public_url if urlsplit(public_url).path else public_url + path
        host, port = request.scope.get("server") or ("", None)
        # A proxy on this machine also connects to loopback, but its clients cannot.
        proxied = not is_loopback(request.url.hostname or "") or "x-forwarded-for" in request.headers
        if proxied or not is_loopback(host):
            raise Refusal(Reason.UNAVAILABLE, "the server's operator has to set MCP_FILES_PUBLIC_URL for this transfer")
        return f"{request.scope['scheme']}://{f'[{host}]' if ':' in host else host}:{port}{path}"


def _vetted(target: Target, caller: Caller, dialect: Dialect) -> Target:
    """A store's own target, if clients may be given it. One that is not is the store's bug, and is logged as such."""
    check(target)
    if target.method == "POST" and not dialect.has_forms:
        raise Refusal(Reason.MODE_NOT_ALLOWED, f"the destination takes only forms, which {dialect.name} lacks")
    if target.url is None:
        if dialect.needs_url or caller.request is None:
            raise ValueError("the store's target is a path, and this client needs a url")
    elif (url := split_url(target.url)).scheme != "https" and not is_loopback(url.hostname or ""):
        raise ValueError("the store's target is plain http beyond loopback")
    if target.form and any(name.lower() in REDIRECT_FIELDS for name, _ in target.form.fields):
        raise ValueError("the store's form asks for a redirect, which no client follows")
    return target
