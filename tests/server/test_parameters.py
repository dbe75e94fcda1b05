"""`File` in a tool's signature."""

import io
import os
from dataclasses import dataclass
from functools import partial, wraps
from typing import Annotated, Literal

import pytest
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import AfterValidator, BaseModel, Field, create_model
from typing_extensions import TypeAliasType

import mcp_files
from mcp_files import Accept, File, Files, MaxSize, RequireDigest, TransferModes, checked_by
from mcp_files.protocol.files import digest_of
from tests.protocol.wire import DECLARATIONS, SEP, outcome_of
from tests.server.endpoint import announced, inline, refusal_of, value_of

PDF = b"%PDF-1.4\n"
LOGO = File(b"logo")
TREE = TypeAliasType("TREE", "File | list[TREE]")
JSON_LIST = TypeAliasType("JSON_LIST", "list[int | JSON_LIST]")


def test_one_parameters_options_do_not_reach_another(server, start):
    @server.tool()
    def narrow(file: Annotated[File, Accept("application/pdf"), MaxSize(10), Field(description="A report.")]): ...

    @server.tool()
    def wide(file: File): ...

    tools = start(max_file_size=100).tools()
    narrow_schema, wide_schema = (tools[name]["inputSchema"]["properties"]["file"] for name in ("narrow", "wide"))
    assert narrow_schema["x-mcp-file"] == {"accept": ["application/pdf"], "maxSize": 10}
    assert narrow_schema["description"] == "A report."
    assert wide_schema["x-mcp-file"] == {"maxSize": 100}


def test_the_operators_lower_limit_is_the_advertised_one(server, start):
    @server.tool()
    def take(files: Annotated[list[File], MaxSize(1000)]): ...

    endpoint = start(max_file_size=10)
    assert endpoint.tools()["take"]["inputSchema"]["properties"]["files"]["items"]["x-mcp-file"] == {"maxSize": 10}
    assert "files[1]: the file has 11 bytes" in refusal_of(
        endpoint.call("take", {"files": [inline(b"a"), announced(bytes(11))]})
    )


def test_inline_empty_and_uploaded_files_mix_in_a_sync_tool(server, start):
    @server.tool()
    def join(files: list[File], last: File | None = None, absent: File | None = None) -> str:
        assert absent is None
        return "|".join(file.open().read().decode() for file in [*files, last])

    arguments = {"files": [inline(b"a"), announced(b""), announced(b"bc")], "last": announced(b"d"), "absent": None}
    assert value_of(start().send("join", arguments, b"bc", b"d")) == "a||bc|d"


def test_each_model_of_a_union_keeps_its_own_rule(server, start):
    class Report(BaseModel):
        kind: Literal["report"]
        file: Annotated[File, Accept("application/pdf")]

    class Note(BaseModel):
        kind: Literal["note"]
        file: Annotated[File, Accept("text/plain")]

    @server.tool()
    async def take(item: Report | Note) -> str:
        return f"{type(item).__name__} {item.file.id}"

    endpoint = start()
    assert value_of(endpoint.call("take", {"item": {"kind": "note", "file": inline(b"hi", id="x")}})) == "Note x"
    assert "item.file" in refusal_of(endpoint.call("take", {"item": {"kind": "report", "file": inline(b"hi")}}))


def test_files_sit_in_any_container_and_under_any_name(server, start):
    @dataclass
    class Scan:
        page: File

    @server.tool()
    def take(pair: tuple[File, int], copy: dict[str, File], scan: Scan, logo: File = LOGO) -> list[int]:
        return [file.size for file in (pair[0], copy["a"], scan.page, logo)]

    endpoint = start()
    arguments = {"pair": [announced(b"a"), 0], "copy": {"a": announced(b"bb")}, "scan": {"page": inline(b"ccc")}}
    assert value_of(endpoint.send("take", arguments, b"a", b"bb")) == [1, 2, 3, 4]
    assert "default" not in endpoint.tools()["take"]["inputSchema"]["properties"]["logo"]


def test_an_option_narrows_an_alias_for_its_own_parameter_alone(server, start):
    text = TypeAliasType("text", Annotated[File, Accept("text/plain")])

    @server.tool()
    def take(small: Annotated[list[text] | None, MaxSize(1)], other: text) -> int:
        return other.size

    endpoint = start()
    assert value_of(endpoint.call("take", {"small": [inline(b"a")], "other": inline(b"abc")})) == 3
    assert "limit of 1" in refusal_of(endpoint.call("take", {"small": [inline(b"ab")], "other": inline(b"a")}))
    assert "not accepted" in refusal_of(endpoint.call("take", {"small": ["data:image/png,a"], "other": inline(b"a")}))


def test_an_option_beside_a_recursive_type_works_and_one_on_it_is_refused(server):
    class Folder(BaseModel):
        entry: "Annotated[File | Folder | JSON_LIST, MaxSize(1)]"

    def take(tree: Annotated[TREE, MaxSize(1)]): ...

    assert "'max_size': 1" in str(Folder.model_json_schema())
    with pytest.raises(TypeError, match="recursive alias"):
        server.add_tool(take)


def test_a_marker_written_by_hand_is_left_alone(server, start):
    @server.tool()
    def older(uri: Annotated[str, Field(json_schema_extra={"format": "uri", "x-mcp-file": {}})]) -> str:
        return uri

    endpoint = start()
    assert endpoint.tools()["older"]["inputSchema"]["properties"]["uri"]["x-mcp-file"] == {}
    assert value_of(endpoint.call("older", {"uri": "data:,a"})) == "data:,a"
    assert "older_by_link" not in endpoint.tools({})


def test_every_argument_is_validated_before_a_target_exists(server, start):
    def explode(value):
        if value == "boom":
            raise RuntimeError("an internal detail")
        return value

    @server.tool()
    def take(file: File, copies: int, note: Annotated[str, AfterValidator(explode)] = ""): ...

    endpoint = start()
    assert "copies: Input should be a valid integer" in refusal_of(
        endpoint.call("take", {"file": announced(b"a"), "copies": "many"})
    )
    crashed = refusal_of(endpoint.call("take", {"file": announced(b"a"), "copies": 1, "note": "boom"}))
    assert "internal detail" not in crashed
    assert outcome_of(endpoint.call("take", {"file": announced(b"a"), "copies": "2"})) == "upload-request"


def test_a_check_sees_validated_arguments_and_metadata_but_no_bytes(server, start):
    seen = []

    async def may_save(call):
        seen.append(call)
        if call.arguments["copies"] > 2:
            raise ToolError("too many copies")

    @checked_by(may_save)
    @server.tool()
    def save(file: File, copies: int = 1) -> int:
        return copies

    endpoint = start()
    assert "too many copies" in refusal_of(endpoint.call("save", {"file": announced(b"abc"), "copies": "3"}))
    assert "too many copies" in refusal_of(endpoint.call("save", {"file": "data:,abc", "copies": 3}))
    assert value_of(endpoint.send("save", {"file": announced(b"abc", name="a.txt")}, b"abc")) == 1
    assert len(seen) == 3
    assert (seen[-1].files[0].name, seen[-1].files[0].size, seen[-1].principal) == ("a.txt", 3, None)
    with pytest.raises(OSError, match="only a file's metadata"):
        seen[-1].arguments["file"].open()


def test_no_check_is_lost_under_another_a_decorator_or_a_partial(server, start):
    ran = []

    def noting(name):
        return checked_by(lambda call: ran.append(name))

    def save(folder: str, file: File) -> str:
        return folder

    @wraps(save)
    def logged(*arguments, **named):
        return save(*arguments, **named)

    noting("second")(noting("third")(save))
    bound = partial(noting("first")(logged), "inbox")
    bound.__name__ = "save"
    server.add_tool(bound)
    assert value_of(start().call("save", {"file": inline(b"a")})) == "inbox"
    assert ran == ["first", "second", "third"]


def test_arguments_are_validated_once_for_all_files_and_a_refusal_stays_short(server, start):
    seen, wide = [], create_model("Wide", **{f"column{number}": int for number in range(25)})

    @server.tool()
    def take(
        files: list[File], numbers: Annotated[list[int], AfterValidator(seen.append)], row: wide | None = None
    ): ...

    endpoint, files = start(), [announced(b"a") for _ in range(5)]
    assert outcome_of(endpoint.call("take", {"files": files, "numbers": [1]})) == "upload-request"
    assert seen == [[1]]
    refusal = refusal_of(endpoint.call("take", {"files": files, "numbers": [], "row": {}}))
    assert refusal.count("row.column") == 10
    assert "and 15 more" in refusal


def test_a_check_that_returns_false_does_not_let_the_call_through(server, start):
    @server.tool()
    @checked_by(lambda call: False)
    def save(file: File): ...

    assert "could not check" in refusal_of(start().call("save", {"file": inline(b"a")}))


def test_saving_never_overwrites_and_never_touches_the_staged_bytes(server, start, tmp_path):
    @server.tool(annotations={"idempotentHint": True})
    async def save(file: File) -> str:
        path = await file.save_to(tmp_path / "saved")
        assert path.read_bytes() == await file.read() == b"".join([chunk async for chunk in file.chunks()]) == b"abc"
        path.write_bytes(b"altered")
        return f"{file.original_name} {path.name}"

    endpoint, arguments = start(), {"file": announced(b"abc", name="../.a.txt")}
    first = endpoint.call("save", arguments)
    endpoint.upload_all(first, b"abc")
    assert value_of(endpoint.retry("save", arguments, first)) == "../.a.txt a.txt"
    assert value_of(endpoint.retry("save", arguments, first)) == "../.a.txt a (1).txt"
    assert value_of(endpoint.call("save", {"file": inline(b"abc", name="a.txt")})) == "a.txt a (2).txt"
    assert sorted(os.listdir(tmp_path / "saved")) == ["a (1).txt", "a (2).txt", "a.txt"]


def test_only_a_digest_that_was_asked_for_is_computed(server, start):
    @server.tool()
    def digests(plain: File, strict: Annotated[File, RequireDigest()]) -> list[str | None]:
        return [plain.digest, strict.digest]

    endpoint = start()
    for value in ("data:,abc", endpoint.file_uri(b"abc")):
        response = endpoint.call("digests", {"plain": value, "strict": value}, DECLARATIONS[SEP])
        assert value_of(response) == [None, digest_of(b"abc")]
    assert "lacks digest" in refusal_of(endpoint.call("digests", {"plain": inline(b"a"), "strict": inline(b"a")}))


def test_an_unknown_type_becomes_what_the_bytes_show(server, start):
    @server.tool()
    def kind(file: Annotated[File, Accept("application/pdf")]) -> str:
        return repr(file)

    response = start().send("kind", {"file": announced(PDF, mimeType="application/octet-stream")}, PDF)
    assert value_of(response) == "File('file.pdf', 'application/pdf', 9 bytes)"


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: Accept("pdf"), "not 'pdf'"),
        (lambda: Accept(".pdf,.csv"), "such as"),
        (lambda: MaxSize(-1), "whole number"),
        (lambda: TransferModes("post"), "'inline', 'upload' or both"),
        (lambda: File("a,b\n"), "text.encode"),
        (lambda: File(io.BytesIO()), "not BytesIO"),
        (lambda: checked_by(print)(File(b"").open), "on the method in its class"),
        (lambda: File(b"", mime_type="csv"), "not a media type"),
    ],
)
def test_an_authors_mistake_is_named_at_once(mistake, words):
    with pytest.raises((TypeError, ValueError), match=words):
        mistake()


def test_an_option_on_something_else_than_a_file_is_refused(server):
    def take(name: Annotated[str, MaxSize(1)]): ...

    with pytest.raises(TypeError, match="MaxSize belongs on File"):
        server.add_tool(take)


@pytest.mark.anyio
async def test_a_server_without_files_names_the_missing_line(server):
    @server.tool()
    def take(file: File): ...

    with pytest.raises(ToolError, match=r"may lack its Files\(server\) line"):
        await server.call_tool("take", {"file": "data:text/plain;base64,aGk="})


def test_files_comes_once_and_before_the_app(server, tmp_path):
    Files(server, state_dir=tmp_path)
    with pytest.raises(RuntimeError, match="already has file support"):
        Files(server, state_dir=tmp_path)
    server.streamable_http_app()
    with pytest.raises(RuntimeError, match="no transfer endpoints"):
        Files(server, state_dir=tmp_path)


def test_a_tool_can_be_added_replaced_and_removed_while_the_server_runs(server, start):
    def with_file(value: File) -> int:
        return value.size

    def with_text(value: str) -> int:
        return len(value)

    endpoint = start()
    server.add_tool(with_file, name="size")
    assert value_of(endpoint.call("size_by_link", {"value": endpoint.file_uri(b"abc")})) == 3
    server.remove_tool("size")
    server.add_tool(with_text, name="size")
    assert value_of(endpoint.call("size", {"value": "data:,abc"})) == 9
    assert list(endpoint.tools({})) == ["size"]
    # A name that is never listed must not get past a gateway's rule about the real one.
    assert "Unknown tool" in refusal_of(endpoint.call("size_by_link", {"value": "a"}))


def test_every_public_name_resolves():
    assert all(getattr(mcp_files, name).__doc__ for name in mcp_files.__all__)
    assert not hasattr(mcp_files, "Nothing")
