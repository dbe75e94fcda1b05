"""What `requestState` holds, and the steps of a retry that need no storage.

The five steps are: verify the state, compare the call with it, confirm the bytes, consume the state, and
run the tool. The first two are here, but for asking the ledger whether the state was consumed.
"""

from dataclasses import dataclass, field
from typing import Any

from mcp_files.protocol.equality import fingerprint
from mcp_files.protocol.errors import JSON, Reason, Refusal
from mcp_files.protocol.tokens import SHARED_KEY_HINT, Grant, Keyring


@dataclass(frozen=True)
class State:
    """One round of a logical call."""

    id: str
    """Random and new in each round. The ledger records this, so no respelling of the state can dodge it."""
    call: str
    """The same in every round."""
    tool: str
    arguments: str
    owner: str
    expires: int
    uploads: dict[str, Grant] = field(default_factory=dict)
    """By file id. Once set it stays set, which is what rules out a second upload request."""
    started: bool = False
    """The bytes were confirmed and the tool has begun; this round answers the tool's own question."""
    tool_state: str | None = None
    answers: JSON = field(default_factory=dict)
    """Earlier `inputResponses` that are still needed, since a retry does not repeat them."""

    @property
    def single_use(self) -> bool:
        """Whether this round can reach a tool that a replay would run again."""
        return bool(self.uploads) or self.started

    def seal(self, keys: Keyring, audience: str, nonce: bytes) -> str:
        uploads = {file_id: grant.pack() for file_id, grant in self.uploads.items()}
        return keys.seal(audience, {**vars(self), "uploads": uploads}, nonce)


def open_state(keys: Keyring, audience: str, sealed: Any, now: float) -> State:
    """Step 1."""
    members = keys.unseal(audience, sealed) if isinstance(sealed, str) else None
    if members is None:
        raise Refusal(Reason.INVALID_STATE, f"the requestState is not one that this server issued; {SHARED_KEY_HINT}")
    members["uploads"] = {file_id: Grant.unpack(values) for file_id, values in members["uploads"].items()}
    state = State(**members)
    if now >= state.expires:
        raise Refusal(Reason.STATE_EXPIRED, "the requestState has expired; start the call again")
    return state


def compare_call(state: State, tool: str, arguments: JSON, owner: str) -> None:
    """Step 2."""
    if owner != state.owner:
        raise Refusal(Reason.INVALID_STATE, "the requestState was issued to another principal")
    if tool != state.tool:
        raise Refusal(Reason.WRONG_TOOL, "the requestState was issued for another tool")
    if fingerprint(arguments) != state.arguments:
        raise Refusal(Reason.WRONG_ARGUMENTS, "the arguments differ from those of the first call; send them unchanged")


def consumed() -> Refusal:
    return Refusal(
        Reason.CONSUMED, "this requestState was already used, so the tool may have run; it will not run again"
    )
