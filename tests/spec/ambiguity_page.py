"""Writes notes/ambiguities.md from the records: `python -m tests.spec.ambiguity_page`."""

from pathlib import Path

from mcp_files_conformance.spec.ambiguities import HARMS, REPORTERS, ambiguities

PAGE = Path(__file__).parents[2] / "notes" / "ambiguities.md"

HARM_MEANINGS = {
    "unsafe": "one reading can leak a secret, run a tool twice or pass off the wrong bytes",
    "breaks": "two implementations can each follow the text and not work together",
    "confuses": "the readings differ in errors and edge cases",
    "editorial": "the wording misleads, and little follows from it",
}

OPENING = """\
<!-- Generated from spec/ambiguities/ by `python -m tests.spec.ambiguity_page`. Edit the records, not this page. -->

# Where the texts are unclear

{count} places in `draft-2026-11-07` (the merged draft), `draft-2026-10-21` (the earlier one) and `sep-2631` allow more
than one reading. Each entry gives the readings, the one that mcp-files takes, and a change to the wording that would
settle it. For {probed} of them the conformance suite has a probe, which reports an implementation's reading and never
fails it: add `--only LABEL` to `mcp-files check server` or `check client`, and set the reports side by side with
`mcp-files compare`. `mcp-files spec explain LABEL` shows the requirements, checks and code that an entry touches.

Labels F and G were reported by {fmsg}.
Q are SEP-2631's own open questions. D, S, X and N are this project's model-labelled readings; so are all the ranks and
proposed fixes.

| rank | meaning | entries |
|---|---|---|
{ranks}

## Readings that break each other

These are the ones to fix first. A client that does the one thing cannot work with a server that does the other.

| entry | text | the client | the server |
|---|---|---|---|
{clashes}
"""


def render():
    records = ambiguities()
    ranked = {harm: [record for record in records if record.harm == harm] for harm in HARMS}
    opening = OPENING.format(
        count=len(records),
        probed=sum(not record.unprobed for record in records),
        fmsg=REPORTERS["fmsg-mcp"],
        ranks="\n".join(
            row(f"[{harm}](#rank-{harm})", HARM_MEANINGS[harm], ", ".join(map(link, ranked[harm]))) for harm in HARMS
        ),
        clashes="\n".join(
            row(f"{link(record)}: {record.title}", record.dialect, *(side(record, name) for name in clash))
            for record in records
            for clash in record.clashes
        ),
    )
    return "\n".join([opening, *(f"## Rank: {harm}\n\n" + "\n".join(map(entry, ranked[harm])) for harm in HARMS)])


def entry(record):
    also = f" Also reported as {', '.join(record.aliases)}." if record.aliases else ""
    paragraphs = [
        f"### {record.label}",
        f"**{record.title}.** [{record.dialect}, {record.section}]({record.url}).{also}",
        record.question,
        "\n".join(line for choice in record.choices for line in choice_lines(choice)),
        f"**Why ours.** {record.why}",
        record.settled and f"**Settled?** {record.settled}",
        f"**Proposed fix.** {record.fix}",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def choice_lines(choice):
    unprobed = f" (No probe. {choice.unprobed})" if choice.unprobed else ""
    yield f"- {choice.role.capitalize()}: {choice.question}{unprobed}"
    for name, meaning in choice.readings.items():
        yield f"  - `{name}`{' **(ours)**' if name == choice.ours else ''}: {meaning}"


def side(record, name):
    """One side of a clash in words. A reading may belong to another record."""
    choice_name, _, reading = name.rpartition("/")
    for choice in (choice for other in (record, *ambiguities()) for choice in other.choices):
        if choice.name == choice_name:
            return f"{choice.question} {choice.readings[reading]}{' (Ours.)' if reading == choice.ours else ''}"
    return name


def link(record):
    return f"[{record.label}](#{record.label.lower()})"


def row(*cells):
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
