"""`mcp-files serve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from mcp_files.reference.server import Reference

DRAFTS = ("draft-2026-11-07", "draft-2026-10-21")
OTHERS = ("sep-2631", "link")


class CannotStart(click.ClickException):
    exit_code = 2


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs an https --public-url.")
@click.option(
    "--dialect",
    "dialects",
    multiple=True,
    type=click.Choice(DRAFTS + OTHERS),
    help="A draft alone is served beside sep-2631 and link; otherwise exactly those named. Repeatable.",
)
@click.option("--state-dir", type=click.Path(file_okay=False, path_type=Path), help="For the key and staged files.")
@click.option("--store", metavar="URL", help="A directory, or s3://BUCKET/PREFIX.")
@click.option("--ledger", metavar="URL", help="An SQLite file, or redis://HOST.")
@click.option("--public-url", metavar="URL", help="The MCP address as clients see it.")
@click.option("--tls", is_flag=True, help="Serve https under a throwaway authority, and print its path.")
@click.option("--stdio", is_flag=True, help="Speak MCP on standard input and output.")
@click.option("--principals", type=click.IntRange(0, 100), default=0, help="Require a bearer token; print this many.")
@click.option(
    "--token", "tokens", multiple=True, envvar="MCP_FILES_TOKENS", show_envvar=True, help="A principal's bearer token."
)
@click.option("--extra-fixtures", is_flag=True, help="Also offer the tools that `check self` uses.")
@click.option("--ready-file", type=click.Path(dir_okay=False, path_type=Path), help="Write the address here as JSON.")
@click.option("--log-level", type=click.Choice(["debug", "info", "warning"]), default="warning", show_default=True)
def serve(dialects: tuple[str, ...], tokens: tuple[str, ...], principals: int, **options: Any) -> None:
    """Run the reference server, with the fixture tools, at /mcp.

    Every other setting is an MCP_FILES_* variable.
    """
    import logging
    import secrets

    logging.basicConfig(level=options["log_level"].upper(), format="%(levelname)s %(name)s: %(message)s")
    if len(dialects) == 1 and dialects[0] in DRAFTS:
        dialects += OTHERS
    given = {"dialects": list(dialects)} | {
        name: options[name] for name in ("state_dir", "store", "ledger", "public_url")
    }
    settings = {name: value for name, value in given.items() if value}
    if options["stdio"]:
        _reference(extra_fixtures=options["extra_fixtures"], **settings).server.run()
        return

    from mcp_files.cli import hosting

    all_tokens = [*tokens, *(secrets.token_urlsafe(24) for _ in range(principals))]
    try:
        listener = hosting.listen(options["host"], options["port"])
    except OSError as error:
        raise CannotStart(f"cannot listen on {options['host']}, port {options['port']}: {error.strerror}") from None
    url = hosting.url_of(listener, options["tls"])
    # On loopback the server's own address is its public one, unless the operator knows better.
    fallback = url if options["tls"] and hosting.on_loopback(listener) else None
    reference = _reference(fallback, tokens=all_tokens, extra_fixtures=options["extra_fixtures"], **settings)
    public_url = reference.files.settings.public_url or ""
    if not (hosting.on_loopback(listener) or public_url.startswith("https:")):
        raise CannotStart("beyond loopback, targets need an https --public-url")

    def announce(ca_file: Path | None) -> None:
        click.echo(f"Serving {', '.join(reference.files.settings.dialects)} at {url}")
        if ca_file:
            click.echo(f"Certificate authority: {ca_file}")
        if not public_url.startswith("https:"):
            click.echo(
                "Plain HTTP is for development: its url targets are http, which sep-2631 and draft-2026-10-21 forbid."
            )
        for token in all_tokens[len(tokens) :]:
            click.echo(f"Bearer token: {token}")
        if ready_file := options["ready_file"]:
            try:
                hosting.announce(ready_file, {"url": url, "caFile": ca_file and str(ca_file), "tokens": all_tokens})
            except OSError as error:
                raise CannotStart(f"cannot write {ready_file}: {error.strerror}") from None

    with hosting.certificate(options["tls"]) as (ca_file, context):
        hosting.run(reference.app(), listener, context, on_ready=lambda: announce(ca_file))


def _reference(fallback_url: str | None = None, /, **options: Any) -> "Reference":
    import os
    import sqlite3

    from pydantic import ValidationError

    from mcp_files.reference.server import Reference

    if fallback_url and not os.environ.get("MCP_FILES_PUBLIC_URL"):
        options.setdefault("public_url", fallback_url)
    try:
        return Reference(**options)
    except ValidationError as error:
        problems = [
            ": ".join(
                [*(f"MCP_FILES_{name}".upper() for name in each["loc"]), each["msg"].removeprefix("Value error, ")]
            )
            for each in error.errors()
        ]
        raise CannotStart("; ".join(problems)) from None
    except (ValueError, OSError, ImportError, sqlite3.Error) as error:
        raise CannotStart(str(error)) from None
