"""HTML and Markdown, from the templates beside this module. Every value in a template is escaped."""

import json

from ..model import Outcome
from .report import Report, meaning_of, message_of, rules_of, tally, tally_text
from .text import markdown, printable


def to_html(report: Report) -> str:
    return render("report.html", report=report)


def to_markdown(report: Report) -> str:
    return render("report.md", report=report)


def render(template: str, **values: object) -> str:
    import jinja2  # Most runs write no page.

    is_html = template.endswith(".html")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=is_html,
        finalize=_inert_html if is_html else lambda value: markdown(str(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    for helper in (indented, meaning_of, message_of, rules_of, tally, tally_text):
        environment.filters[helper.__name__] = helper
    return environment.get_template(template).render(Outcome=Outcome, **values)


def indented(message: str) -> str:
    """A request or a response with its JSON body laid out for reading."""
    head, _, body = message.partition("\n\n")
    try:
        return f"{head}\n\n{json.dumps(json.loads(body), indent=2, ensure_ascii=False)}"
    except (ValueError, RecursionError):
        return message


def _inert_html(value: object) -> object:
    """Markup comes only from the templates' own macros, whose values have been through here already."""
    return value if hasattr(value, "__html__") else printable(str(value))
