import json

from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from mcp_files.protocol.equality import fingerprint
from tests.protocol.strategies import json_values

# Few enough values that two draws are often equal, or differ only as Python would overlook.
lookalikes = st.recursive(
    st.sampled_from([None, False, True, 0, -0.0, 1, 1.0, 1.5, "", "1", "true"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=3,
)


def respelled(value):
    if isinstance(value, dict):
        return {name: respelled(value[name]) for name in reversed(value)}
    if isinstance(value, list):
        return [respelled(item) for item in value]
    return float(value) if type(value) is int and abs(value) <= 2**53 else value


@given(json_values)
def test_member_order_and_number_spelling_do_not_matter(value):
    assert fingerprint(json.loads(json.dumps(respelled(value), indent=1))) == fingerprint(value)


@given(st.lists(lookalikes, min_size=2, max_size=8))
def test_it_agrees_with_a_json_schema_validator(values):
    for first in values:
        same = Draft202012Validator({"const": first}).is_valid
        assert [fingerprint(first) == fingerprint(other) for other in values] == [same(other) for other in values]


def test_a_default_spelled_out_is_another_call():
    assert fingerprint({"folder": "a"}) != fingerprint({"folder": "a", "overwrite": False})


def test_a_fraction_is_read_as_a_double_and_an_integer_exactly():
    assert fingerprint(json.loads("0.1")) == fingerprint(json.loads("0.10000000000000000001"))
    assert fingerprint(json.loads("9007199254740993")) != fingerprint(json.loads("9007199254740993.0"))
