import pytest

from mcp_files_conformance.spec.diff import Kind, compare, versions
from mcp_files_conformance.spec.statements import extract

POST = """\
# Parcel post

We wrote this on a rainy day.

## Specification

### Delivery

Couriers **MUST** weigh each parcel before it leaves the depot. A parcel **MUST NOT** be heavier than 20 kg.

Couriers:

- **SHOULD** wear a yellow cap.
- **MAY** whistle while they walk.

1. Knock on the front door.
2. Wait for somebody to open.
3. Ask for a signature.

### Errors

| Condition | Response |
| --- | --- |
| Nobody is at home | card `404` through the letter box |
| The dog is loose | retreat |
"""


def changes(edited):
    return compare(versions(extract(POST)), versions(extract(edited)))


@pytest.mark.parametrize(
    ("old", "new", "kind", "quoted"),
    [
        ("**MUST** weigh", "**SHOULD** weigh", Kind.LEVEL, "SHOULD weigh"),
        ("**MUST** weigh", "must weigh", Kind.LEVEL, "must weigh"),
        ("**MAY** whistle", "**MUST NOT** whistle loudly", Kind.LEVEL, "loudly"),
        ("20 kg", "25 kg", Kind.REWORDED, "25 kg"),
        ("the depot.", "the depot, and **MUST** label it.", Kind.REWORDED, "label it"),
        ("`404`", "`410`", Kind.REWORDED, "410"),
        ("Ask for a signature.", "Ask for a signature.\n4. Say goodbye.", Kind.ADDED, "Say goodbye."),
        ("1. Knock", "1. Park outside.\n2. Knock", Kind.ADDED, "Park outside."),
        ("yellow cap.", "yellow cap. Helmets count too.", Kind.ADDED, "Helmets"),
        ("- **MAY** whistle while they walk.\n", "", Kind.REMOVED, "whistle"),
        ("| The dog is loose | retreat |\n", "", Kind.REMOVED, "dog"),
    ],
)
def test_one_edit_is_one_change(old, new, kind, quoted):
    (change,) = changes(POST.replace(old, new))
    assert (change.kind, change.is_rule) == (kind, True)
    assert quoted in (change.new or change.old).statement.text


def test_an_unrelated_rule_in_the_place_of_another_is_no_rewording():
    edited = POST.replace("**SHOULD** wear a yellow cap", "**SHOULD** keep their bicycles oiled")
    assert [change.kind for change in changes(edited)] == [Kind.ADDED, Kind.REMOVED]


def test_two_similar_rules_are_each_paired_with_their_own():
    before = "A red van MUST stop at the gate. A blue van MUST stop at the bridge."
    after = "A blue van MUST wait at the bridge. A red van MUST wait at the gate."
    found = compare(versions(extract(before)), versions(extract(after)))
    assert [change.old.statement.text.replace("stop", "wait") for change in found] == [
        change.new.statement.text for change in found
    ]


def test_a_new_subject_changes_each_of_its_items():
    assert [
        change.new.statement.line for change in changes(POST.replace("Couriers:", "Drivers:")) if change.is_rule
    ] == [
        13,
        14,
    ]


def test_steps_that_change_places_are_reported():
    edited = POST.replace("Knock on the front door.", "@").replace(
        "Wait for somebody to open.", "Knock on the front door."
    )
    (change,) = changes(edited.replace("@", "Wait for somebody to open."))
    assert change.kind == Kind.REORDERED


def test_bullets_that_change_places_and_renamed_headings_are_not():
    first, second = "- **SHOULD** wear a yellow cap.\n", "- **MAY** whistle while they walk.\n"
    assert changes(POST.replace(first + second, second + first).replace("### Delivery", "### Rounds")) == []


def test_edited_prose_is_a_change_but_not_of_a_rule():
    (change,) = changes(POST.replace("rainy", "sunny"))
    assert (change.kind, change.is_rule) == (Kind.REWORDED, False)
