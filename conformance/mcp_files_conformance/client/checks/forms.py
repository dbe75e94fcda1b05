"""How the merged draft has a file sent as `multipart/form-data`."""

import math
import re
import string
from dataclasses import replace
from itertools import zip_longest

from ...model import control, dig, expect
from ..forms import Part, boundary_of, parts_of
from ..run import Run
from ..script import TEXT, UPLOAD, Script
from ..stage import Stage
from . import merged

FIELDS = [("policy", "field-b7a3f019"), ("key", "größe/7"), ("policy", ""), ("acl", "private")]
FORM_SHAPE = {"fields": [{"name": name, "value": value} for name, value in FIELDS], "fileField": "payload"}
FORM = UPLOAD.but("a form target", target={"method": "POST", "form": FORM_SHAPE})
BOUNDARIES_COMPARED = 8


def named(name: str | None) -> Script:
    return FORM.but(f"the name {name!r}", arguments={"file": replace(TEXT, name=name)})


def typed(mime_type: str) -> Script:
    return FORM.but(f"the type {mime_type!r}", arguments={"file": replace(TEXT, mime_type=mime_type)})


AWKWARD_NAMES = [named("año 2.txt"), named('a"b\r\nc.txt')]


def sent_parts(run: Run) -> list[Part]:
    """A body that is no form at all fails one check. It says nothing on the rules about a form's parts."""
    with control():
        return parts_of(run.transfer)


def file_part(run: Run) -> Part:
    return sent_parts(run)[-1]


def declared(run: Run, member: str) -> str:
    """The rules go by what the client itself put in the `FileInput`."""
    return str(dig(run.inputs[0][1], member) or "")


def expect_filename(run: Run) -> None:
    base = re.split(r"[/\\]", declared(run, "name"))[-1]
    escaped = base.replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A")
    wanted = '"file"' if base in ("", ".", "..") else f'"{escaped}"'
    sent = file_part(run).parameters.get("filename")
    expect(sent == wanted, f"filename={wanted}", sent)


@merged.check("merged.transfer.form-supported", defect="ignores-forms")
async def supports_forms(stage: Stage) -> None:
    """A `form` target gets a multipart POST."""
    run = await stage.play(FORM)
    run.expect_success()
    expect(run.transfer.method == "POST", "a POST", run.transfer)
    expect(TEXT.content in [part.content for part in parts_of(run.transfer)], "a part that is the file", "none")


@merged.check("merged.transfer.form-order", defect="puts-the-file-first")
async def keeps_the_fields_in_order(stage: Stage) -> None:
    """Each field is a part, in the listed order, and the file comes last."""
    parts = sent_parts(await stage.play(FORM))
    wanted = [*((name, value.encode()) for name, value in FIELDS), ("payload", TEXT.content)]
    names = [part.name for part in parts]
    expect(names == [name for name, _ in wanted], f"the parts {[name for name, _ in wanted]}", names)
    expect([(part.name, part.content) for part in parts] == wanted, "each part to hold its value", "other contents")


@merged.check("merged.transfer.form-quoting", defect="quotes-like-email")
async def quotes_names(stage: Stage) -> None:
    """Names are quoted, and `filename` is UTF-8 with quotes and line breaks percent-encoded."""

    def quoted(run: Run) -> None:
        for part in sent_parts(run):
            expect(part.parameters.get("name") == f'"{part.name}"', "a quoted name", part.parameters.get("name"))
        expect_filename(run)

    await stage.each(AWKWARD_NAMES, quoted)


@merged.check("merged.transfer.form-no-extended-filename", defect="adds-an-extended-filename")
async def sends_no_extended_filename(stage: Stage) -> None:
    """No part has `filename*`."""

    def plain(run: Run) -> None:
        expect(all("filename*" not in part.parameters for part in sent_parts(run)), "no filename*", "one")

    await stage.each(AWKWARD_NAMES, plain)


@merged.check("merged.transfer.form-filename", defect="sends-the-whole-name")
async def sends_the_base_name(stage: Stage) -> None:
    """`filename` is the base name, or `file` if there is none."""
    names = ["a/b\\c.txt", "a\\b/c.txt", "folder/", ".", "a/..", None]
    await stage.each(map(named, names), expect_filename)


@merged.check("merged.transfer.form-content-type", defect="types-every-part-as-csv")
async def types_the_file_part(stage: Stage) -> None:
    """The file's part has its media type, or `application/octet-stream` in place of an invalid one."""

    def labelled(run: Run) -> None:
        if run.script is not FORM and not run.calls:  # A client may turn down a file with such a type.
            return
        is_valid = re.fullmatch(r"[\w.+-]+/[\w.+-]+(;[ -~]*)?", declared(run, "mimeType"))
        wanted = declared(run, "mimeType") if is_valid else "application/octet-stream"
        expect(file_part(run).content_type == wanted, wanted, file_part(run).content_type)

    await stage.each([FORM, typed("no type at all"), typed("text/plain\r\nX-Extra: 1")], labelled)


@merged.check("merged.transfer.form-boundary", defect="shortens-the-boundary")
async def makes_random_boundaries(stage: Stage) -> None:
    """Boundaries vary in enough places to hold 128 random bits."""
    runs = [await stage.play(FORM.but(f"form number {number}")) for number in range(BOUNDARIES_COMPARED)]
    with control():
        boundaries = [boundary_of(run.transfer) for run in runs]
    varying = [set(place) for place in zip_longest(*boundaries, fillvalue="") if len(set(place)) > 1]
    seen = set("".join("".join(place) for place in varying))
    # The most that each place could hold, given the smallest usual alphabet that has every character seen.
    choices = 10 if seen <= set(string.digits) else 16 if seen <= set(string.hexdigits) else 75
    bits = int(len(varying) * math.log2(choices))
    expect(bits >= 128, "room for 128 random bits", f"at most {bits}, as in {boundaries[0]}")
