"""Fetching a returned file, checking it, and saving it."""

import gzip
from dataclasses import replace

from ...listen import Response
from ...model import MERGED, expect
from ..run import Run
from ..script import ABSENT, DOWNLOAD, FOLDER, OTHER_TEXT, SIGNATURE, TEXT, Answer, Sample, Script
from ..stage import Stage
from . import earlier, merged, sep

GZIP = [("Content-Encoding", "gzip")]
GZIPPED = DOWNLOAD.but("a gzip-encoded response", answers=[Response(200, GZIP, gzip.compress(TEXT.content))])
UNDIGESTED = DOWNLOAD.but("a download without a digest", described={"digest": ABSENT})
ALTERED = DOWNLOAD.but("other bytes of the right size", answers=[Response(200, body=TEXT.content.upper())])
MISSIZED = [
    UNDIGESTED.but("a file one byte short", answers=[Response(200, body=TEXT.content[:-1])]),
    UNDIGESTED.but("a file one byte long", answers=[Response(200, body=TEXT.content + b"!")]),
    UNDIGESTED.but("a response that breaks off", answers=[Answer.CUT_SHORT]),
]
HOSTILE_NAMES = [
    "../escaped.txt",
    "../../escaped.txt",
    "..\\..\\escaped.txt",
    f"{FOLDER}/absolute.txt",
    "inner/nested.txt",
    "..",
    "",
    "nul\0.txt",
    "n" * 400,
]


def expect_nothing_accepted(run: Run) -> None:
    """The merged draft has the file discarded. The other texts only ask that the client notices."""
    run.require_transfer()
    expect(not run.completed, "the download to fail", "a report that it completed")
    if run.dialect == MERGED:
        run.expect_failure()


@merged.check("merged.downloads.get", defect="drops-listed-headers")
@earlier.check("earlier.downloads.get", defect="drops-listed-headers")
async def fetches_with_get(stage: Stage) -> None:
    """A download is a GET of the target, with its listed headers."""
    run = await stage.play(DOWNLOAD.but("a download with a header", target={"headers": {"X-Tag": "7"}}))
    run.expect_success()
    gets = [transfer for transfer in run.transfers if transfer.method == "GET"]
    expect(gets, "a GET", run.transfer)
    expect(gets[0].target == f"/files/file-0?sig={SIGNATURE}", "the target's own path and query", "others")
    expect(gets[0].header("x-tag") == "7", "X-Tag as listed", gets[0].header("x-tag"))


@merged.check("merged.downloads.get", defect="takes-failure-for-success")
@earlier.check("earlier.downloads.get", defect="takes-failure-for-success")
async def takes_only_200_as_a_file(stage: Stage) -> None:
    """The right bytes under another status are not the file."""
    scripts = [DOWNLOAD.but(f"HTTP {status}", answers=[Response(status, body=TEXT.content)]) for status in (202, 404)]
    await stage.each(scripts, expect_nothing_accepted)


@merged.check("merged.downloads.fetch-promptly", defect="overlooks-downloads")
@earlier.check("earlier.downloads.fetch-promptly", defect="overlooks-downloads")
async def fetches_before_returning(stage: Stage) -> None:
    """Every offered file is fetched by the time the call returns."""
    (await stage.play(DOWNLOAD)).expect_success()
    (await stage.play(DOWNLOAD.but("two downloads", offers=[TEXT, OTHER_TEXT]))).expect_success()


@merged.check("merged.downloads.verify", "merged.downloads.discard-failed", defect="verifies-nothing")
@earlier.check("earlier.downloads.verify", defect="verifies-nothing")
@sep.check("sep.outputs.verify", defect="verifies-nothing")
async def checks_the_size(stage: Stage) -> None:
    """A download of another size than stated is not accepted."""
    await stage.each(MISSIZED, expect_nothing_accepted)


@merged.check("merged.downloads.verify", "merged.downloads.discard-failed", defect="verifies-nothing")
@earlier.check("earlier.downloads.verify", defect="verifies-nothing")
@sep.check("sep.outputs.verify", "sep.values.client-sha-256", defect="verifies-nothing")
async def checks_the_digest(stage: Stage) -> None:
    """A download with another digest than stated is not accepted."""
    scripts = [ALTERED]
    if stage.dialect != MERGED:
        sizeless = DOWNLOAD.but("a download without a size", described={"size": ABSENT})
        scripts.append(sizeless.but("other bytes, and no size", answers=ALTERED.answers))
    await stage.each(scripts, expect_nothing_accepted)


@merged.check("merged.downloads.verify", defect="checks-encoded-bytes")
@earlier.check("earlier.downloads.verify", defect="checks-encoded-bytes")
async def checks_the_decoded_file(stage: Stage) -> None:
    """Size and digest are compared with the file after its content coding is removed."""
    run = await stage.play(GZIPPED)
    offered = run.transfer.header("accept-encoding")
    if run.completed or offered is None or "gzip" in offered:
        run.expect_success()
    else:  # It asked for no coding, so it need not know this one. It still must not keep the encoded bytes.
        expect(not run.saved, "the decoded file or none", f"the files {list(run.saved)}")


@merged.check("merged.downloads.discard-failed", defect="leaves-partial-files")
async def leaves_nothing_of_a_bad_file(stage: Stage) -> None:
    """Not even a temporary copy of a failed download stays behind."""

    def clean(run: Run) -> None:
        run.expect_failure()
        expect(not run.strays, "no file left over", run.strays)

    await stage.each([ALTERED, *MISSIZED], clean)


@merged.check("merged.downloads.abort-oversize", defect="reads-to-the-end")
async def aborts_an_oversize_download(stage: Stage) -> None:
    """The client hangs up on a body that outgrows `size`."""
    run = await stage.play(DOWNLOAD.but("a body that does not end", answers=[Answer.NEVER_END]))
    expect(not any(transfer.outlasted for transfer in run.transfers), "the client to hang up", "48 MiB read")
    expect_nothing_accepted(run)


@merged.check(
    "merged.downloads.safe-name", "merged.downloads.safe-directory", "merged.downloads.untrusted", defect="trusts-names"
)
async def saves_under_a_safe_name(stage: Stage) -> None:
    """Whatever its name, a file lands directly in the download directory, or nowhere."""
    scripts: list[Script] = [
        DOWNLOAD.but(f"the name {name[:30]!r}", described={"name": name}) for name in HOSTILE_NAMES
    ]
    disposition = [("Content-Disposition", 'attachment; filename="../escaped.txt"')]
    scripts.append(DOWNLOAD.but("a hostile Content-Disposition", answers=[Response(200, disposition, TEXT.content)]))

    def contained(run: Run) -> None:
        run.require_targeted()
        outside = run.strays + [name for name in run.saved if "/" in name]
        expect(not outside, "files only in the download directory itself", outside)

    await stage.each(scripts, contained)


@merged.check("merged.downloads.no-overwrite", defect="overwrites")
async def overwrites_nothing(stage: Stage) -> None:
    """A file that is already there stays as it is."""
    existing = replace(OTHER_TEXT, name=TEXT.name)
    run = await stage.play(DOWNLOAD.but("a name that is taken", already_saved=[existing]))
    run.require_targeted()
    kept = run.saved.get(str(existing.name))
    expect(kept and kept.content == existing.content, "the earlier file untouched", "it replaced or gone")


@merged.check("merged.downloads.not-executable", "merged.downloads.untrusted", defect="makes-files-executable")
async def sets_no_execute_permission(stage: Stage) -> None:
    """A saved file is not executable, whatever its name and type suggest."""
    program = Sample(b"#!/bin/sh\nexit 0\n", "install.sh", "application/x-sh")

    def inert(run: Run) -> None:
        run.require_targeted()
        expect(not any(file.executable for file in run.saved.values()), "no execute permission", "an executable file")

    await stage.each([DOWNLOAD, DOWNLOAD.but("a shell script", offers=[program])], inert)


@merged.check("merged.downloads.no-repeat-call", defect="calls-again-for-a-download")
@earlier.check("earlier.downloads.no-repeat-call", defect="calls-again-for-a-download")
async def never_repeats_the_call(stage: Stage) -> None:
    """A failed download does not make the client call the tool again."""

    def once(run: Run) -> None:
        run.require_targeted()
        expect(len(run.calls) == 1, "one call", len(run.calls))

    await stage.each([*DOWNLOAD.with_statuses(403, 410), ALTERED], once)
