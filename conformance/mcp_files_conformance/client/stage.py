"""What a client check is given: it plays scripts, each after its control, and remembers every run."""

from collections.abc import Awaitable, Callable, Iterable

from ..model import EARLIER, SEP, CouldNotTest, NotApplicable, Violation, control, dig
from .adapter import Ending
from .run import Run
from .script import Script

Player = Callable[[Script], Awaitable[Run]]


class Stage:
    def __init__(self, dialect: str, player: Player) -> None:
        self.dialect = dialect
        self.shown: Run | None = None
        """The run whose exchanges explain the current check's verdict."""
        self.judged: list[Run] = []
        self._player = player
        self._runs: dict[Script, Run] = {}

    async def play(self, script: Script) -> Run:
        if script.control:
            run = await self.play(script.control)
            with control():
                run.expect_success()
        if script not in self._runs:
            self._runs[script] = await self._player(script)
        self.shown = run = self._runs[script]
        if script.form and run.requests("initialize"):
            raise NotApplicable("the scripted server asks for forms only on protocol 2026-07-28")
        self.judged.append(run)
        if run.report.ending is Ending.UNSUPPORTED:
            raise NotApplicable(f"the adapter does not support {script}")
        if not script.control and not _is_claimed(run):
            run.require_sound()
            raise NotApplicable(f"the client neither declares nor tries {script}")
        return run

    async def each(self, scripts: Iterable[Script], expectation: Callable[[Run], None]) -> None:
        """Hold every script's run to one expectation, and name all that break it."""
        broken: list[tuple[Run, Violation]] = []
        untested: list[CouldNotTest] = []
        skipped: list[NotApplicable] = []
        scripts = list(scripts)
        for script in scripts:
            try:
                run = await self.play(script)
                try:
                    expectation(run)
                except Violation as violation:
                    broken.append((run, violation))
            except CouldNotTest as reason:
                untested.append(reason)
            except NotApplicable as reason:
                skipped.append(reason)
            if any(judged.report.ending is Ending.CRASHED for judged in self.judged):
                break
        if broken:
            self.shown, first = broken[0]
            others = "".join(f"; also with {run.script}" for run, _ in broken[1:])
            raise Violation(first.expected, f"{first.actual}, with {self.shown.script}{others}")
        if untested:
            raise untested[0]
        if len(skipped) == len(scripts):
            raise skipped[0]


def _is_claimed(run: Run) -> bool:
    """Whether the client says, or shows, that it has the ability that the script needs."""
    if run.script.needs == "inline":
        return bool(run.inline)
    if run.script.needs is None or run.transfers:
        return True
    if run.dialect == EARLIER:  # Its declaration does not tell uploading from downloading.
        return not run.inline
    if run.dialect == SEP and run.targeted:
        return True
    requests = run.requests("initialize", "tools/list", "tools/call")
    return any(dig(request.declared(run.dialect), run.script.needs) not in (None, False) for request in requests)
