"""`mcp-files call`."""

import sys
from pathlib import Path
from typing import Any

import click

from .check_inputs import given_ca_file, given_headers

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("url")
@click.argument("tool")
@click.argument("arguments", metavar="[NAME=VALUE | NAME=@PATH]...", nargs=-1)
@click.option(
    "--dialect",
    type=click.Choice(["draft-2026-11-07", "sep-2631", "draft-2026-10-21"]),
    help="Speak only this one. sep-2631 also uploads for an argument that is not marked as a file.",
)
@click.option(
    "--save-to",
    type=click.Path(file_okay=False, path_type=Path),
    default="mcp-downloads",
    show_default=True,
    help="Where returned files go. Nothing is overwritten.",
)
@click.option(
    "--allow", multiple=True, metavar="ADDRESS", help="A private host, address or network, besides URL's host."
)
@click.option("--ca-file", type=INPUT, help="Also trust this certificate authority (PEM).")
@click.option("--header", multiple=True, metavar="'NAME: VALUE'", help="For MCP requests. Also $MCP_FILES_HEADERS.")
@click.option("--header-file", type=INPUT, help="Such headers, one a line.")
@click.option("--answer", "answers", multiple=True, metavar="NAME=VALUE", help="For a form that the tool puts to you.")
@click.option("--digest", is_flag=True, help="Declare each file's SHA-256, even if the tool does not require it.")
@click.option("--legacy", is_flag=True, help="Use the initialize handshake of protocol 2025-11-25.")
@click.option("--stdio", is_flag=True, help="URL is instead a command line that starts the server.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole result, with the saved files' paths.")
def call(**options: Any) -> None:
    """Call TOOL on the server at URL, sending and receiving files.

    A VALUE is read as the tool's schema says: text, or else JSON. @PATH is a file, @- is standard input, and @@
    stands for a leading @. Repeat a NAME to fill an array.

    \b
    Example:
      mcp-files call http://127.0.0.1:8000/mcp echo_file file=@report.pdf

    Exit status: 0 fine; 1 the call failed; 2 bad usage, or the server could not be reached.
    """
    import anyio

    from .call_inputs import given_server, given_values
    from .call_run import Request, run

    request = Request(
        server=given_server(options.pop("url"), options.pop("stdio")),
        arguments=given_values(options.pop("arguments")),
        answers=given_values(options.pop("answers")),
        headers=dict(given_headers("--header", options.pop("header"), options.pop("header_file"), "MCP_FILES_HEADERS")),
        ca_file=given_ca_file(options.pop("ca_file")),
        **options,
    )
    sys.exit(anyio.run(run, request))
