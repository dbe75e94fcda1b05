"""The parts of one server's file support, put together from its settings."""

import asyncio
import contextvars
import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from platformdirs import user_state_path

from mcp_files.protocol.files import Rule
from mcp_files.protocol.names import safe_name
from mcp_files.protocol.negotiation import Served
from mcp_files.protocol.tokens import Keyring
from mcp_files.redaction import protect_logs
from mcp_files.server.context import Caller
from mcp_files.server.issuing import Issuer
from mcp_files.server.settings import MIN_KEY_LENGTH, Settings
from mcp_files.server.staging import Staging
from mcp_files.storage import Ledger, Store, open_ledger, open_store, state_dir

logger = logging.getLogger("mcp_files")


class Core:
    def __init__(
        self,
        name: str,
        settings: Settings,
        store: Store | None,
        ledger: Ledger | None,
        destinations: Mapping[str, Store],
    ) -> None:
        self.name = name
        self.settings = settings
        self.served = Served(settings.dialects)
        secrets = settings.keys or [state_dir.default_key(self._state_dir)]
        if min(map(len, secrets)) < MIN_KEY_LENGTH:
            raise ValueError(f"each key needs {MIN_KEY_LENGTH} characters or more; make one with: openssl rand -hex 32")
        self.keys = Keyring([secret.encode() for secret in secrets])
        store_given = store or settings.store
        store = store or open_store(settings.store or str(self._state_dir / "files"), durable=settings.durable)
        ledger = ledger or open_ledger(settings.ledger or str(self._state_dir / "ledger.db"), durable=settings.durable)
        if not store.readable:
            raise ValueError("the default store must be readable; register a pass-through store as a destination")
        if settings.credentials == "include" and store.direct:
            raise ValueError("credentials='include' needs bytes to pass through the server, but the store is direct")
        if ledger.shared and not (settings.state_dir or (settings.keys and store_given)):
            logger.warning("Replicas that share a ledger must also share MCP_FILES_KEYS and MCP_FILES_STORE; set both")
        self.staging = Staging(settings, store, ledger, destinations)
        self.issuer = Issuer(settings, self.keys, self.staging)
        self._sweeper: asyncio.Task[None] | None = None
        protect_logs()

    def start_sweeper(self) -> None:
        """Sweep for as long as the event loop runs. Frameworks give a plug-in no lifespan, so requests call this."""
        if self._sweeper is None or self._sweeper.done() or self._sweeper.get_loop().is_closed():
            # An empty context, or the task would keep its first caller's token and span alive.
            self._sweeper = asyncio.create_task(self.staging.sweep_forever(), context=contextvars.Context())

    def limited(self, rule: Rule, caller: Caller) -> Rule:
        """A tool's rule, narrowed to what the operator and the transport allow."""
        settings = self.settings
        if not self.issuer.can_upload(caller):
            return replace(rule, transfer_modes=("inline",)).capped(
                min(settings.max_inline_bytes, settings.max_file_size)
            )
        if settings.max_inline_bytes == 0:
            rule = replace(rule, transfer_modes=("upload",))
        return rule.capped(settings.max_file_size)

    @cached_property
    def _state_dir(self) -> Path:
        """Made only if something is kept in it."""
        default = user_state_path("mcp-files") / safe_name(self.name.replace("/", "_"), "")
        directory = (self.settings.state_dir or default).expanduser().absolute()
        try:
            return state_dir.prepare(directory)
        except OSError as error:  # as in a container without a home
            raise OSError(f"no state can be kept in {directory}: {error.strerror}; set MCP_FILES_STATE_DIR") from None
