"""Hypothesis strategies and helpers that the protocol's tests share."""

from contextlib import contextmanager

import pytest
from hypothesis import strategies as st

from mcp_files.protocol.errors import Refusal

any_text = st.text(st.characters(exclude_categories=()))  # lone surrogates too: JSON can carry them
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | any_text
json_values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4), max_leaves=12
)


@contextmanager
def refused(reason, match=None):
    with pytest.raises(Refusal, match=match) as caught:
        yield caught
    assert caught.value.reason is reason
