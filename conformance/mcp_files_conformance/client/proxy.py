"""The rewriting proxy between a client and the scripted server. It passes everything on, unless given a defect.

Seen from the server, a sound client behind a defective proxy is a defective client. That is how each check is shown
to be able to fail, with no switch in the client itself.
"""

import copy
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..listen import Response
from ..model import Json, dig
from ..wire import objects_in
from .adapter import Report
from .run import Rpc, Run, Transfer
from .server import Reply, ScriptedServer

Hook = TypeVar("Hook", bound=Callable[..., Any])


@dataclass
class Proxy:
    """Its three methods are the ways onward, for a defect's hooks to use as often as they like."""

    run: Run
    server: ScriptedServer
    perform: Callable[[Json], Awaitable[Report]]
    downloads: Path

    def __post_init__(self) -> None:
        self.results: dict[str, Json] = {}
        """The server's last result for each method, as the server gave it."""

    async def rpc(self, request: Rpc) -> Reply:
        reply = await self.server.rpc(copy.deepcopy(request))
        if result := dig(reply, "result"):
            self.results[request.method] = result
        return copy.deepcopy(reply)

    async def transfer(self, transfer: Transfer) -> Response | None:
        return await self.server.transfer(copy.copy(transfer))

    async def case(self, case: Json) -> Report:
        return await self.perform(case)


@dataclass(frozen=True)
class Defect:
    description: str
    rpc: Callable[[Proxy, Rpc], Awaitable[Reply]] = Proxy.rpc
    transfer: Callable[[Proxy, Transfer], Awaitable[Response | None]] = Proxy.transfer
    case: Callable[[Proxy, Json], Awaitable[Report]] = Proxy.case


SOUND = Defect("Changes nothing.")
DEFECTS: dict[str, Defect] = {}


def _register(function: Hook, **hooks: Any) -> Hook:
    DEFECTS[function.__name__.replace("_", "-")] = Defect(inspect.getdoc(function) or "", **hooks)
    return function


def around_rpc(hook: Callable[[Proxy, Rpc], Awaitable[Reply]]) -> Callable[[Proxy, Rpc], Awaitable[Reply]]:
    return _register(hook, rpc=hook)


def around_transfer(hook: Hook) -> Hook:
    return _register(hook, transfer=hook)


def around_case(hook: Hook) -> Hook:
    return _register(hook, case=hook)


def edits_requests(*methods: str) -> Callable[[Hook], Hook]:
    """A defect that changes, in place, the requests of these methods (or of all)."""

    def register(edit: Hook) -> Hook:
        async def hook(proxy: Proxy, request: Rpc) -> Reply:
            if request.method in methods or not methods:
                edit(proxy, request)
            return await proxy.rpc(request)

        return _register(edit, rpc=hook)

    return register


def edits_results(*members: str) -> Callable[[Hook], Hook]:
    """A defect that changes, in place, each object in a result that has one of these members."""

    def register(edit: Hook) -> Hook:
        async def hook(proxy: Proxy, request: Rpc) -> Reply:
            reply = await proxy.rpc(request)
            for found in objects_in(reply):
                if found.keys() & set(members):
                    edit(proxy, found)
            return reply

        return _register(edit, rpc=hook)

    return register


def edits_transfers(edit: Hook) -> Hook:
    async def hook(proxy: Proxy, transfer: Transfer) -> Response | None:
        edit(proxy, transfer)
        return await proxy.transfer(transfer)

    return _register(edit, transfer=hook)


def afterwards(act: Hook) -> Hook:
    """A defect that acts once the client has finished, and may return another report."""

    async def hook(proxy: Proxy, case: Json) -> Report:
        report = await proxy.case(case)
        return await act(proxy, report) or report

    return _register(act, case=hook)
