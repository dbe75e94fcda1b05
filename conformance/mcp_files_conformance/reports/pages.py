"""HTML and Markdown, from the templates beside this module. Every value in a template is escaped."""

import json
from typing import Any

from ..model import Outcome, dig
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
    for helper in (gist, indented, meaning_of, message_of, rules_of, tally, tally_text):
        environment.filters[helper.__name__] = helper
    return environment.get_template(template).render(Outcome=Outcome, **values)


def _json_in(message: str) -> Any:
    try:
        return json.loads(message.partition("\n\n")[2])
    except (ValueError, RecursionError):
        return None


def indented(message: str) -> str:
    """A request or a response with its JSON body laid out for reading."""
    head, body = message.partition("\n\n")[0], _json_in(message)
    return message if body is None else f"{head}\n\n{json.dumps(body, indent=2, ensure_ascii=False)}"


def gist(message: str) -> str:
    """What a JSON-RPC message asks or answers, or else the first line."""
    body = _json_in(message)
    if method := dig(body, "method"):
        return f"{method} {dig(body, 'params', 'name') or ''}" if method == "tools/call" else str(method)
    if (code := dig(body, "error", "code")) is not None:
        return f"error {code}"
    if dig(body, "result") is not None:
        return "tool error" if dig(body, "result", "isError") else str(dig(body, "result", "resultType") or "complete")
    return message.partition("\n")[0]


def _inert_html(value: object) -> object:
    """Markup comes only from the templates' own macros, whose values have been through here already."""
    return value if hasattr(value, "__html__") else printable(str(value))
