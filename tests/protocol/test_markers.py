import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_files.protocol.markers import all_marked, fill, find_slots, rewrite_markers
from mcp_files.protocol.negotiation import looks_like_file
from tests.fuzz import parsers
from tests.protocol.strategies import json_values

MARKED = {"type": "object", "x-mcp-file": {}}
FILE = {"id": "a", "mimeType": "text/plain", "size": 3}
KEYWORDS = ["properties", "items", "prefixItems", "anyOf", "allOf", "$ref", "required", "x-mcp-file", "const", "a"]


def as_object(members):
    schema = {"type": "object", "properties": {name: inner for name, (inner, _, _) in members.items()}}
    places = [(name, *place) for name, (_, _, inner) in members.items() for place in inner]
    return schema, {name: value for name, (_, value, _) in members.items()}, places


def wrapped(inner):
    """Ways to put a `(schema, value, places of its files)` inside another."""
    return st.one_of(
        st.dictionaries(st.sampled_from("abc"), inner).map(as_object),
        inner.map(lambda it: ({"items": it[0]}, [it[1]] * 2, [(i, *place) for i in (0, 1) for place in it[2]])),
        inner.map(lambda it: ({"anyOf": [{"type": "string"}, it[0]]}, it[1], it[2])),
    )


leaves = st.sampled_from([(MARKED, FILE, [()]), ({"type": "object"}, FILE, []), ({"type": "integer"}, 1, [])])
calls = st.dictionaries(st.sampled_from("abc"), st.recursive(leaves, wrapped, max_leaves=6)).map(as_object)
nonsense = st.recursive(
    st.sampled_from([MARKED, "#", "#/anyOf/0", "#/nowhere", "a", True, 1]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=3),
)


def locations(schema, arguments):
    return [slot.location for slot in find_slots(schema, arguments, looks_like_file)]


@given(calls)
def test_exactly_the_marked_values_are_found_and_filled(call):
    schema, arguments, places = call
    before = copy.deepcopy(arguments)
    slots = find_slots(schema, arguments, looks_like_file)
    assert [slot.location for slot in slots] == places
    values = [{**FILE, "id": str(place)} for place in places]
    assert [slot.value for slot in find_slots(schema, fill(arguments, slots, values), looks_like_file)] == values
    assert arguments == before


@given(nonsense, nonsense | json_values)
def test_a_nonsensical_schema_does_no_harm(schema, value):
    parsers.markers(json.dumps({"inputSchema": {"properties": {"a": schema}}, "arguments": {"a": value}}).encode())


@pytest.mark.parametrize(
    ("reference", "found"),
    [
        ("#/$defs/a~1b%20c", True),
        ("#/$defs/list/1", True),
        ("#/$defs/loop", False),
        ("other.json#/$defs/list/1", False),
    ],
)
def test_references_are_followed_within_the_document(reference, found):
    definitions = {"a/b c": MARKED, "list": [{}, MARKED], "loop": {"$ref": "#/$defs/loop"}}
    schema = {"properties": {"f": {"$ref": reference}}, "$defs": definitions}
    assert locations(schema, {"f": FILE}) == ([("f",)] if found else [])


def test_a_wrong_value_under_a_lone_marker_is_found_so_that_it_can_be_refused():
    assert locations({"properties": {"f": {"anyOf": [MARKED, {"type": "null"}]}}}, {"f": "/tmp/a"}) == [("f",)]


def test_a_union_of_models_is_told_apart_by_its_constants():
    def model(kind, body):
        return {"properties": {"kind": {"const": kind}, "body": body}, "required": ["kind"]}

    schema = {"properties": {"m": {"oneOf": [model("note", {"type": "object"}), model("scan", MARKED)]}}}
    assert locations(schema, {"m": {"kind": "scan", "body": FILE}}) == [("m", "body")]
    assert locations(schema, {"m": {"kind": "note", "body": FILE}}) == []


def test_a_recursive_union_is_searched_once_at_each_depth():
    node = {"$ref": "#/$defs/node"}
    models = [{"properties": {"next": node}}, {"properties": {"next": node, "f": MARKED}}]
    value = {"f": FILE}
    for _ in range(60):
        value = {"next": value}
    assert locations({**node, "$defs": {"node": {"anyOf": models}}}, value) == [("next",) * 60 + ("f",)]


def test_what_can_hold_no_file_is_not_searched_and_nor_is_anything_past_the_limit():
    class Untouchable(list):
        def __iter__(self):
            raise AssertionError

    rows = {"items": {"$ref": "#/properties/rows"}}
    schema = {"properties": {"rows": rows, "files": {"items": MARKED}, "more": {"items": MARKED}}}
    arguments = {"rows": Untouchable(), "files": [FILE, FILE], "more": Untouchable()}
    assert len(find_slots(schema, arguments, looks_like_file, limit=2)) == 2


def test_a_slot_is_labelled_as_a_person_would_write_it():
    schema = {"properties": {"mails": {"items": {"properties": {"file": MARKED}}}}}
    [slot] = find_slots(schema, {"mails": [{}, {"file": FILE}]}, looks_like_file)
    assert slot.label == "mails[1].file"


def test_markers_are_rewritten_in_a_copy():
    schema = {"properties": {"f": {"anyOf": [MARKED, {"type": "null"}]}}, "required": ["f"]}
    rewritten = rewrite_markers(schema, lambda marked: {"type": "string"})
    assert rewritten == {"properties": {"f": {"anyOf": [{"type": "string"}, {"type": "null"}]}}, "required": ["f"]}
    assert list(all_marked(schema))
    assert not list(all_marked(rewritten))
