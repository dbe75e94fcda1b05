"""HTML and Markdown, from the templates beside this module. Every value in a template is escaped."""

import html
import json
from typing import Any

from markupsafe import Markup

from ..model import Outcome, dig
from .report import Report, meaning_of, message_of, rules_of, tally, tally_text
from .text import markdown, printable


def to_html(report: Report) -> str:
    return render("report.html", report=report, numbers={})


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
    for helper in (gist, meaning_of, message_of, preformatted, rules_of, tally, tally_text):
        environment.filters[helper.__name__] = helper
    return environment.get_template(template).render(Outcome=Outcome, **values)


def _json_in(message: str) -> Any:
    try:
        return json.loads(message.partition("\n\n")[2])
    except (ValueError, RecursionError):
        return None


def preformatted(message: str, *, indent: bool) -> Markup:
    """A request or a response for a `pre`. JSON is full of quotes, and there they need no escaping."""
    if indent and (body := _json_in(message)) is not None:
        message = message.partition("\n\n")[0] + "\n\n" + json.dumps(body, indent=2, ensure_ascii=False)
    return Markup(html.escape(printable(message), quote=False))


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
    """Markup comes only from `preformatted` and the templates' own macros, whose values are inert already."""
    return value if hasattr(value, "__html__") else printable(str(value))
