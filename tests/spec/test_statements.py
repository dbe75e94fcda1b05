import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_files_conformance.spec.fingerprints import Fingerprint
from mcp_files_conformance.spec.statements import extract

PARAGRAPH = (
    "A courier **MUST** weigh each [parcel](https://example.com/parcel), e.g. `A. B` crates. "
    "It **SHOULD NOT** carry more than 20 kg. Rain is no excuse!"
)


def summary(markdown):
    return [(s.line, s.text, s.keywords, s.normative) for s in extract(markdown)]


def fingerprint(markdown):
    (statement,) = extract(markdown)
    return Fingerprint.of(statement)


def test_a_paragraph_is_cut_into_sentences_with_their_lines():
    assert summary(PARAGRAPH.replace("crates. ", "crates.\n").replace(" Rain", "\nRain")) == [
        (1, "A courier MUST weigh each parcel, e.g. `A. B` crates.", ("MUST",), True),
        (2, "It SHOULD NOT carry more than 20 kg.", ("SHOULD NOT",), True),
        (3, "Rain is no excuse!", (), False),
    ]


@given(width=st.integers(5, 200), newline=st.sampled_from(["\n", "\r\n", "\r", "  \n"]))
def test_wrapping_and_line_ends_leave_fingerprints_alone(width, newline):
    wrapped = newline.join(textwrap.wrap(PARAGRAPH, width, break_long_words=False))
    assert [*map(Fingerprint.of, extract(wrapped))] == [*map(Fingerprint.of, extract(PARAGRAPH))]


def test_emphasis_link_addresses_and_quote_style_leave_fingerprints_alone():
    plain = fingerprint('A courier MUST ring the owner\'s "bell".')
    assert fingerprint("A [courier](https://example.com) __MUST__ ring the owner\u2019s `\u201cbell\u201d`.") == plain


def test_short_introduction_is_the_subject_of_its_items():
    assert [s.text for s in extract("Couriers:\n\n- **MUST** knock.\n- **MAY** ring.")] == [
        "Couriers:",
        "Couriers: MUST knock.",
        "Couriers: MAY ring.",
    ]


def test_items_take_the_keyword_of_their_introduction():
    assert summary("Be kind. A courier SHOULD refuse a parcel that:\n\n- ticks\n- leaks")[2:] == [
        (3, "ticks", ("SHOULD",), True),
        (4, "leaks", ("SHOULD",), True),
    ]


@pytest.mark.parametrize(("heading", "binding"), [("Specification", True), ("Rationale", False)])
@pytest.mark.parametrize(
    "block",
    [
        "1. Knock.",
        "| if | then |\n|---|---|\n| away | leave a card |",
        "```ts\ninterface Parcel {\n  kg: number;\n}\n```",
        "- Couriers MUST knock. Twice is enough.",
    ],
)
def test_what_binds_without_a_keyword_does_so_only_in_the_specification(heading, binding, block):
    last = extract(f"## {heading}\n\n### At the `front door`\n\n{block}")[-1]
    assert (last.section, last.keywords, last.normative) == ("At the `front door`", (), binding)


def test_a_long_introduction_without_a_keyword_lends_nothing():
    assert summary("Here are some things that we like a lot:\n\n- string")[1:] == [(3, "string", (), False)]


def test_types_are_cut_into_members_with_their_comments():
    source = textwrap.dedent("""\
        ```typescript
        type Code = string; // six digits
        interface Parcel {
          /**
           * Whole; at most 20.
           */
          kg: number;
          to: { street: string; code: Code };
        }
        ```""")
    assert [(s.line, s.text) for s in extract(source)] == [
        (2, "type Code = string; six digits"),
        (4, "Parcel: Whole; at most 20. kg: number;"),
        (8, "Parcel: to: { street: string; code: Code };"),
    ]
    wrapped = source.replace("{ street: string; code: Code }", "{\n    street: string;\n    code: Code;\n  }")
    wrapped = wrapped.replace("\n", "  \n")
    assert [*map(Fingerprint.of, extract(wrapped))] == [*map(Fingerprint.of, extract(source))]


def test_comments_and_examples_hold_no_rules_but_quotes_and_tags_do():
    source = '<!--\nIt MUST go.\n-->\n\n```json\n"MUST"\n```\n\n> It MAY stay.\n\n<Note>\nIt MUST not rot.\n</Note>'
    assert [(s.line, s.keywords) for s in extract(source) if s.normative] == [(9, ("MAY",)), (11, ("MUST NOT",))]


@pytest.mark.parametrize("other", ["SHOULD", "MUST NOT", "should not", "MAY", "must"])
def test_only_the_wording_hash_survives_a_change_of_level(other):
    before, after = fingerprint("It MUST knock."), fingerprint(f"It {other} knock.")
    assert before.wording == after.wording
    assert before.id != after.id


def test_figures_are_numbers_that_stand_alone():
    assert fingerprint("Send `-32602` after 1.5 days, with sha-256 and base64.").figures == ("-32602", "1.5")
