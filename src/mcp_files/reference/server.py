"""The reference server: a stock `MCPServer`, `Files`, and the fixture tools."""

import hmac
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AnyHttpUrl
from starlette.applications import Starlette

from mcp_files import Files
from mcp_files.reference.extra_fixtures import add_extra_fixtures
from mcp_files.reference.fixtures import Tally, add_fixtures
from mcp_files.reference.short_write import FOLDER, LaxStore, add_short_write

SCOPE = "files"
LOOPBACK = ["127.0.0.1:*", "localhost:*", "[::1]:*"]


class StaticTokens:
    """Each token is a principal of its own."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self._tokens = tokens

    async def verify_token(self, token: str) -> AccessToken | None:
        for number, known in enumerate(self._tokens, start=1):
            if hmac.compare_digest(token.encode(), known.encode()):
                return AccessToken(token=token, client_id="reference", subject=f"principal-{number}", scopes=[SCOPE])
        return None


class Reference:
    def __init__(self, *, tokens: Sequence[str] = (), extra_fixtures: bool = False, **settings: Any) -> None:
        # No authorization server exists: the tokens are handed over out of band.
        issuer = AnyHttpUrl("https://issuer.invalid")
        self.server: MCPServer[None] = MCPServer(
            "mcp-files",
            version=version("mcp-files"),
            log_level=None,
            lifespan=self._lifespan,
            token_verifier=StaticTokens(tokens) if tokens else None,
            auth=AuthSettings(issuer_url=issuer, resource_server_url=None, required_scopes=[SCOPE]) if tokens else None,
        )
        lax_store = LaxStore()
        self.files = Files(self.server, destinations={FOLDER: lax_store}, **settings)
        tally = Tally(self.files.ledger)
        add_fixtures(self.server, tally)
        if "draft-2026-11-07" in self.files.settings.dialects:  # the one dialect with `path` targets
            add_short_write(self.server, lax_store, tally)
        if extra_fixtures:
            add_extra_fixtures(self.server)

    def app(self) -> Starlette:
        settings = self.files.settings
        hosts, origins = list(LOOPBACK), [f"{scheme}://{host}" for scheme in ("http", "https") for host in LOOPBACK]
        if settings.public_url:
            public = urlsplit(settings.public_url)
            hosts += [public.netloc, public.hostname or ""]
            origins.append(f"{public.scheme}://{public.netloc}")
        return self.server.streamable_http_app(
            max_request_body_size=settings.max_request_bytes,
            transport_security=TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins),
        )

    @asynccontextmanager
    async def _lifespan(self, server: MCPServer[None]) -> AsyncIterator[None]:
        self.files.start_sweeper()
        yield
