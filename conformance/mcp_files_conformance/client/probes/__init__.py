"""The probes for ambiguities that a client's behaviour shows. Each returns the name of the reading that it saw."""

from collections.abc import Iterable

from ...model import OTHER
from ..run import Run
from ..script import Script
from ..stage import Stage


async def targeted(stage: Stage, script: Script) -> Run:
    """The run of a script that means nothing unless the client got as far as a target."""
    run = await stage.play(script)
    run.require_targeted()
    return run


async def how_many(
    stage: Stage, scripts: Iterable[Script], *, all_used: str, none_used: str, some_used: str = OTHER
) -> str:
    """The reading that goes with how many of these scripts' targets the client used."""
    used = {bool((await targeted(stage, script)).transfers) for script in scripts}
    return some_used if len(used) > 1 else all_used if used == {True} else none_used
