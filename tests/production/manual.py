"""The manual's examples, so that the tests run what a reader would copy."""

import re
from pathlib import Path

NOTES = Path(__file__).parents[2] / "notes"


def example(page, language, containing=""):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (NOTES / page).read_text(encoding="utf-8"), re.M | re.S)
    (block,) = [block for block in blocks if containing in block]
    return block


def run_example(page, containing, replacements=()):
    program, names = example(page, "python", containing), {"__name__": "example"}
    for old, new in dict(replacements).items():
        program = program.replace(old, new)
    exec(program, names)
    return names
