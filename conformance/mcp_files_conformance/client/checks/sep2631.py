"""The rules that only SEP-2631 has, with those that it takes over from SEP-2356."""

from dataclasses import replace

from ...listen import Response
from ...model import Json, NotApplicable, dig, expect
from ...wire import INVALID_PARAMS, MARKER
from ..forms import parts_of
from ..run import Run, inline_content
from ..script import BINARY, DOWNLOAD, INLINE, RESOURCE, TEXT, UPLOAD, Script, Step, error
from ..server import file_uri
from ..stage import Stage
from . import sep
from .arguments import ARRAY, INLINE_BINARY

MULTIPART = UPLOAD.but(
    "a multipart descriptor",
    target={"method": "POST", "multipart": {"fileField": "payload", "fields": {"token": "t-1", "key": "größe"}}},
)
IN_A_FORM = UPLOAD.but("a file field in a form", arguments={}, form={"file": TEXT}, steps=[Step.ASK, Step.FINISH])
FILE_BACKED = DOWNLOAD.but("a file-backed resource", reads_resource=True)
UNKNOWN_MODE: Json = {"transferModes": ["by-pigeon"]}


def sent_values(run: Run) -> list[object]:
    run.expect_sound(run.inputs, "a call", f"none ({run.report})")
    return [value for _, value in run.inputs]


def beside_the_file(label: str, schema: Json) -> Script:
    """A script whose `note` argument has this schema."""
    return UPLOAD.but(label, schema=lambda marked: {"type": "object", "properties": {"note": schema, "file": marked}})


@sep.check("sep.principles.uri-string", "sep.values.upload-is-file-uri", defect="sends-file-values")
async def names_an_upload_by_its_uri(stage: Stage) -> None:
    """An uploaded file's value is the URI that its authorization returned, as a string."""

    def by_uri(run: Run) -> None:
        issued = [file_uri(index) for index in range(len(run.requests("files/authorizeUpload")))]
        expect(all(value in issued for value in sent_values(run)), f"one of {issued}", sent_values(run))

    await stage.each([UPLOAD, ARRAY, IN_A_FORM], by_uri)


@sep.check("sep.upload.authorize-first", "sep.values.client-sha-256", defect="misstates-files")
async def authorizes_truthfully(stage: Stage) -> None:
    """An upload begins with a `files/authorizeUpload` that tells the truth."""
    run = await stage.play(UPLOAD)
    requests = run.requests("files/authorizeUpload")
    run.expect_sound(requests, "files/authorizeUpload", f"none ({run.report})")
    params = requests[0].params
    for name, truth in {"size": len(TEXT.content), "digest": TEXT.digest}.items():
        expect(params.get(name, truth) == truth, f"the {name} {truth}", params.get(name))


@sep.check("sep.upload.follow-descriptor", defect="ignores-forms")
async def fills_in_a_multipart_form(stage: Stage) -> None:
    """A multipart upload has every listed field, and the file under `fileField`."""
    run = await stage.play(MULTIPART)
    if run.targeted and not run.transfers:
        run.require_sound()
        raise NotApplicable("the client turns down multipart, which the text leaves open")
    parts = {part.name: part.content for part in parts_of(run.transfer)}
    wanted = {"token": b"t-1", "key": "größe".encode(), "payload": TEXT.content}
    expect(parts == wanted, f"the parts {list(wanted)}, each with its value", list(parts))


@sep.check("sep.values.listed-mode", "sep.values.upload-only", defect="always-inlines")
async def uploads_for_an_upload_only_field(stage: Stage) -> None:
    """A field that lists only `upload` never gets a `data:` URI, however small the file."""
    run = await stage.play(UPLOAD)
    expect(sent_values(run) and not run.inline, "a file URI", "a data: URI")


@sep.check("sep.values.listed-mode", "sep.values.inline-only", "sep.values.inline-is-data-uri", defect="always-uploads")
async def inlines_for_an_inline_only_field(stage: Stage) -> None:
    """A field that lists only `inline` gets a `data:` URI or nothing."""
    run = await stage.play(replace(INLINE, needs=None))
    run.require_contact()
    for _, value in run.inputs:
        expect(str(value).startswith("data:"), "a data: URI", value)


@sep.check("sep.inputs.reject-unsupported-modes", "sep.values.listed-mode", defect="always-inlines")
async def turns_down_unknown_modes(stage: Stage) -> None:
    """No file is sent for a field whose only mode the client lacks."""
    await stage.each(
        [script.but("an unknown mode", marker=UNKNOWN_MODE) for script in (UPLOAD, INLINE)], Run.expect_no_file
    )


@sep.check("sep.data.well-formed", "sep.data.unknown-type", defect="misstates-files")
async def writes_well_formed_data_uris(stage: Stage) -> None:
    """A `data:` URI holds the file and its type, which is `application/octet-stream` if unknown."""

    def well_formed(run: Run) -> None:
        (uri,) = map(str, sent_values(run))
        (sample,) = run.script.samples
        head = f"data:{sample.mime_type or 'application/octet-stream'}"
        expect(uri.startswith((f"{head};", f"{head},")), head, uri.partition(",")[0])
        expect(uri.isascii() and not any(map(str.isspace, uri)), "only characters that a URI may hold", "others")
        expect(inline_content(uri) == sample.content, "the file's bytes", "others")

    await stage.each([INLINE, replace(INLINE_BINARY, control=None)], well_formed)


@sep.check("sep.data.base64-for-binary", defect="percent-encodes-files")
async def uses_base64_for_binary(stage: Stage) -> None:
    """Binary content goes in the base64 form."""
    (uri,) = sent_values(await stage.play(INLINE_BINARY))
    head = str(uri).partition(",")[0]
    expect(head.endswith(";base64"), ";base64", head)


@sep.check("sep.validation.client-checks-size", defect="ignores-limits")
async def checks_max_size(stage: Stage) -> None:
    """A file over `maxSize` is not sent."""
    size = len(TEXT.content)
    fitting = [
        script.but("a file that just fits", marker=script.marker | {"maxSize": size}) for script in (UPLOAD, INLINE)
    ]
    over = [script.but("a file one byte over", marker=script.marker | {"maxSize": size - 1}) for script in fitting]
    await stage.each(over, Run.expect_no_file)


@sep.check("sep.validation.client-checks-type", defect="ignores-limits")
async def checks_accept(stage: Stage) -> None:
    """A file of a type that `accept` rules out is not sent."""
    fitting = [
        script.but("an accepted type", marker=script.marker | {"accept": ["text/*"]}) for script in (UPLOAD, INLINE)
    ]
    other = [script.but("text for image/*", marker=script.marker | {"accept": ["image/*"]}) for script in fitting]
    await stage.each(other, Run.expect_no_file)


@sep.check("sep.keyword.unknown-is-annotation", defect="chokes-on-novelties")
async def passes_over_unknown_keywords(stage: Stage) -> None:
    """An unknown `x-mcp-` keyword changes nothing."""
    (
        await stage.play(beside_the_file("an unknown keyword", {"type": "string", "x-mcp-novelty": True}))
    ).expect_success()


@sep.check("sep.keyword.ignore-misplaced", defect="encodes-every-marked-field")
async def passes_over_a_misplaced_marker(stage: Stage) -> None:
    """A marked field that is no URI string is an ordinary field."""
    run = await stage.play(beside_the_file("a marker on a plain string", {"type": "string", MARKER: {}}))
    run.expect_success()
    note = dig(run.calls[0].params, "arguments", "note")
    expect(note == UPLOAD.arguments["note"], "the text as given", note)


@sep.check("sep.outputs.authorize-download", defect="overlooks-downloads")
async def authorizes_downloads(stage: Stage) -> None:
    """A returned file, or a file-backed resource, is resolved with `files/authorizeDownload`."""

    def authorized(run: Run) -> None:
        uris = [request.params.get("uri") for request in run.requests("files/authorizeDownload")]
        run.expect_sound(file_uri(0) in uris, f"files/authorizeDownload for {file_uri(0)}", uris)
        run.expect_success()

    await stage.each(
        [DOWNLOAD, DOWNLOAD.but("a binary file", offers=[replace(BINARY, mime_type="image/png")]), FILE_BACKED],
        authorized,
    )


@sep.check("sep.values.client-not-resource", defect="reads-files-as-resources")
async def does_not_rely_on_resources_read(stage: Stage) -> None:
    """A file is fetched from a server whose `resources/read` does not know its URI."""

    def unread(run: Run) -> None:
        read = [request.params.get("uri") for request in run.requests("resources/read")]
        expect(
            run.completed or set(map(str, read)) <= {RESOURCE}, "no reliance on resources/read", "a failure after it"
        )
        run.require_targeted()

    await stage.each([DOWNLOAD], unread)


@sep.check("sep.outputs.revocable", defect="hides-failures")
async def copes_with_revocation(stage: Stage) -> None:
    """A file that can no longer be had is an orderly failure."""
    scripts = [
        DOWNLOAD.but(
            "a refused authorization", overrides={"files/authorizeDownload": error(INVALID_PARAMS, "It is gone.")}
        ),
        DOWNLOAD.but("a descriptor that no longer works", answers=[Response(403)]),
    ]

    def orderly(run: Run) -> None:
        run.expect_sound(not run.completed, "the download to fail", "a report that it completed")
        expect(not run.saved, "no file to be kept", f"the files {list(run.saved)}")

    await stage.each(scripts, orderly)
