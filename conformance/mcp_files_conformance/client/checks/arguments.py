"""How a file becomes an argument in the two drafts, and how any client reads a marked schema."""

from ...model import Json, dig, expect, expect_none
from ...spec.schemas import validate
from ..run import Run, inline_content
from ..script import BINARY, EMPTY, INLINE, OTHER_TEXT, TEXT, UPLOAD, Script
from ..stage import Stage
from . import earlier, merged, sep

WITH_EMPTY = [script.but("an empty file", arguments={"file": EMPTY}) for script in (UPLOAD, INLINE)]
UNTYPED = UPLOAD.but("a file of unknown type", arguments={"file": BINARY})
INLINE_BINARY = INLINE.but("a binary file of unknown type, inline", arguments={"file": BINARY})
ARRAY = UPLOAD.but("an array of files", arguments={"files": [TEXT, OTHER_TEXT]})


def union(keyword: str) -> Script:
    def schema(marked: Json) -> Json:
        return {"type": "object", "properties": {"file": {keyword: [{"type": "null"}, marked]}}}

    return UPLOAD.but(f"a marker on a branch of {keyword}", arguments={"file": TEXT}, schema=schema)


@merged.check("merged.arguments.file-input-shape", defect="misstates-files")
@earlier.check("earlier.arguments.file-input-shape", defect="misstates-files")
async def describes_each_file(stage: Stage) -> None:
    """Each file is a well-formed `FileInput` that tells the truth."""

    def truthful(run: Run) -> None:
        run.expect_sound(run.inputs, "a call", f"none ({run.report})")
        for sample, sent in run.inputs:
            expect_none(validate(run.dialect, "FileInput", sent), "a FileInput")
            mime_type = sample.mime_type or "application/octet-stream"
            expect(sent["mimeType"].partition(";")[0] == mime_type, f"the type {mime_type}", sent["mimeType"])
            expect(sent["size"] == len(sample.content), f"the size {len(sample.content)}", sent["size"])
            expect(sent.get("digest") in (None, sample.digest), f"the digest {sample.digest}", sent.get("digest"))
            expect("data" not in sent or inline_content(sent) == sample.content, "the file in base64", "other data")

    await stage.each([UPLOAD, INLINE, UNTYPED, INLINE_BINARY, *WITH_EMPTY], truthful)


@merged.check("merged.initial.all-arguments", defect="holds-back-arguments")
@earlier.check("earlier.initial.all-arguments", defect="holds-back-arguments")
async def sends_all_arguments_at_once(stage: Stage) -> None:
    """The first call has every argument, and no `data` for a file that goes out of band."""
    run = await stage.play(UPLOAD)
    run.require_targeted()
    arguments = run.calls[0].params["arguments"]
    expect(arguments.get("note") == UPLOAD.arguments["note"], "the argument `note` as given", arguments.get("note"))


@merged.check("merged.arguments.unique-ids", defect="repeats-ids")
@earlier.check("earlier.arguments.unique-ids", defect="repeats-ids")
async def gives_each_file_its_own_id(stage: Stage) -> None:
    """No two files of a call share an id, even if they are the same file."""
    twice = {"first": TEXT, "second": TEXT}

    def unique(run: Run) -> None:
        run.expect_sound(run.inputs, "a call", f"none ({run.report})")
        first, second = (dig(sent, "id") for _, sent in run.inputs)
        expect(first != second, "two different ids", f"{first} twice")

    await stage.each([script.but("the same file twice", arguments=twice) for script in (UPLOAD, INLINE)], unique)


@merged.check("merged.arguments.empty-omits-data", defect="sends-empty-data")
async def omits_data_for_an_empty_file(stage: Stage) -> None:
    """An empty file has no `data`."""

    def bare(run: Run) -> None:
        run.expect_success()
        expect(not run.inline, "no `data`", "an empty string")

    await stage.each(WITH_EMPTY, bare)


@merged.check("merged.arguments.find-markers", defect="sees-only-plain-markers")
async def finds_every_marker(stage: Stage) -> None:
    """A marker is found on an array's items and on the branches of a union."""
    await stage.each([ARRAY, union("anyOf"), union("oneOf")], Run.expect_success)


@merged.check("merged.arguments.client-accepts-keyword", defect="chokes-on-the-marker")
@sep.check("sep.keyword.validators-accept", defect="chokes-on-the-marker")
async def accepts_the_keyword(stage: Stage) -> None:
    """A tool whose schema holds `x-mcp-file` can be called."""
    limits = {"accept": ["text/*", ".txt"], "maxSize": len(TEXT.content)}
    scripts = [script.but("a marker with limits", marker=script.marker | limits) for script in (UPLOAD, INLINE)]
    await stage.each(scripts, Run.expect_success)
