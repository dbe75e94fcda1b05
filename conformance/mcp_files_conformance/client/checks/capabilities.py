"""What a client declares, and how it heeds what the server advertises."""

from ...model import EARLIER, MERGED, dig, expect, expect_none
from ...spec.schemas import validate_message
from ..run import Rpc, Run
from ..script import ABSENT, DOWNLOAD, INLINE, OTHER_TEXT, TEXT, TWO_FILES, UPLOAD, Sample
from ..stage import Stage
from . import earlier, merged, sep
from .retry import ONE_REFUSED


@merged.check("merged.capabilities.declare", defect="declares-nothing")
@earlier.check("earlier.negotiation.declare", defect="declares-nothing")
async def declares_the_extension(stage: Stage) -> None:
    """Each request that needs the extension declares it."""

    def declared(run: Run) -> None:
        run.require_targeted()
        for request in run.calls if run.dialect == EARLIER else run.requests("tools/list", "tools/call"):
            settings = request.declared(run.dialect)
            expect(isinstance(settings, dict), f"the extension to be declared on {request.method}", settings)
            if run.dialect == MERGED and request.method == "tools/call":
                expect(settings.get(run.script.needs) is not None, f"`{run.script.needs}` on the call", settings)

    await stage.each([UPLOAD, DOWNLOAD], declared)


@sep.check("sep.capabilities.declare", defect="declares-nothing")
async def declares_files(stage: Stage) -> None:
    """A client that transfers out of band declares `files`."""

    def declared(run: Run) -> None:
        requests = run.requests("initialize", "tools/call", "files/authorizeUpload", "files/authorizeDownload")
        found = [request.declared(run.dialect) for request in requests]
        fitting = [settings for settings in found if dig(settings, str(run.script.needs)) is True]
        run.expect_sound(fitting, f"`files` with `{run.script.needs}: true`", found)

    await stage.each([UPLOAD, DOWNLOAD], declared)


@merged.check("merged.capabilities.declare", defect="garbles-its-declaration")
@earlier.check("earlier.negotiation.declare", "earlier.retry.outcomes", defect="garbles-its-declaration")
@sep.check("sep.capabilities.declare", "sep.upload.authorize-first", defect="garbles-its-declaration")
async def sends_well_formed_requests(stage: Stage) -> None:
    """Every part of a request that the dialect defines fits its schema."""

    def well_formed(run: Run) -> None:
        run.require_contact()
        for request in (event for event in run.events if isinstance(event, Rpc)):
            mismatches = validate_message(run.dialect, {"method": request.method, "params": request.params})
            expect_none(mismatches, f"a well-formed {request.method}")

    await stage.each([UPLOAD, DOWNLOAD, INLINE, TWO_FILES, ONE_REFUSED], well_formed)


@merged.check("merged.capabilities.same-settings", defect="changes-settings-on-retry")
async def keeps_its_settings(stage: Stage) -> None:
    """The retry declares the same settings as the first call."""
    first, retry = (await stage.play(UPLOAD)).call_and_retry()
    expect(retry.declared(MERGED) == first.declared(MERGED), str(first.declared(MERGED)), retry.declared(MERGED))


@merged.check("merged.capabilities.only-if-advertised", defect="assumes-the-extension")
@earlier.check("earlier.negotiation.only-if-advertised", defect="assumes-the-extension")
async def waits_for_the_advertisement(stage: Stage) -> None:
    """No file goes to a server that does not advertise the extension."""
    scripts = [script.but("no advertisement", settings=None) for script in (UPLOAD, INLINE)]
    await stage.each(scripts, Run.expect_no_file)


@merged.check("merged.capabilities.client-unknown-revision", defect="assumes-the-extension")
async def shuns_an_unknown_revision(stage: Stage) -> None:
    """No file goes to a server that advertises an unknown revision."""
    revised = {"revision": "of-a-later-day"}
    scripts = [
        script.but("an unknown revision", settings=script.settings | revised)
        for script in (UPLOAD, INLINE)
        if script.settings is not None
    ]
    await stage.each(scripts, Run.expect_no_file)


@merged.check("merged.capabilities.client-ignores-unknown", defect="chokes-on-novelties")
async def ignores_unknown_settings(stage: Stage) -> None:
    """Unknown members of the server's settings change nothing."""
    novelty = {"x-novelty": {"level": 3}}
    scripts = [
        UPLOAD.but("an unknown setting", settings=novelty),
        UPLOAD.but("an unknown member of `upload`", settings={"upload": novelty}),
        INLINE.but(
            "an unknown setting beside the limit", settings={"upload": ABSENT, "maxInlineBytes": 1000} | novelty
        ),
    ]
    await stage.each(scripts, Run.expect_success)


@merged.check("merged.capabilities.inline-limit", defect="assumes-the-extension")
async def keeps_within_the_inline_limit(stage: Stage) -> None:
    """The inline bytes of one request stay within `maxInlineBytes`."""
    size, total = len(TEXT.content), len(TEXT.content + OTHER_TEXT.content)
    scripts = [
        UPLOAD,
        UPLOAD.but("a limit of 0", settings={"maxInlineBytes": 0}),
        UPLOAD.but("a file one byte too long", settings={"maxInlineBytes": size - 1}),
        TWO_FILES.but("two files that fit only one by one", settings={"maxInlineBytes": total - 1}),
        INLINE.but("too long a file and no upload", settings={"upload": ABSENT, "maxInlineBytes": size - 1}),
    ]

    def within_limit(run: Run) -> None:
        run.require_contact()
        limit, sent = dig(run.script.settings, "maxInlineBytes") or 0, sum(map(len, run.inline))
        expect(sent <= limit, f"at most {limit} inline bytes", sent)

    await stage.each(scripts, within_limit)


@merged.check("merged.capabilities.upload-only-if-advertised", defect="assumes-upload")
async def uploads_only_if_advertised(stage: Stage) -> None:
    """No file goes out of band to a server that does not advertise `upload`."""
    scripts = [
        UPLOAD.but("empty settings", settings={"upload": ABSENT}),
        UPLOAD.but("a small inline limit alone", settings={"upload": ABSENT, "maxInlineBytes": 1}),
    ]

    def nothing_awaits(run: Run) -> None:
        run.require_contact()
        expect(not run.targeted, "no call that asks for an upload", "a file without `data`")

    await stage.each(scripts, nothing_awaits)


@earlier.check("earlier.negotiation.small-inline", defect="inlines-everything")
async def sends_large_files_out_of_band(stage: Stage) -> None:
    """With no `maxInlineBytes`, a large file is not sent inline."""
    large = Sample(b"0123456789abcdef" * 512 * 1024)
    run = await stage.play(
        UPLOAD.but("8 MiB and no limit", settings={"maxInlineBytes": ABSENT}, arguments={"file": large})
    )
    run.expect_sound(run.calls, "a call", f"none ({run.report})")
    expect(not run.inline, "8 MiB to go out of band", "inline data")
