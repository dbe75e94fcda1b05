"""The commands. Each lives in a module of its name, which is imported only when it is asked for."""

from importlib import import_module

import click

COMMANDS = {
    "check": "Run the conformance suite on a server, a client or the reference.",
    "compare": "Show several reports side by side.",
    "serve": "Run the reference server.",
    "call": "Call a tool, sending and receiving files.",
    "spec": "Look up, diff, lint and export the specifications' rules.",
}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mcp-files")
def main() -> None:
    """File transfer for the Model Context Protocol: a reference implementation and a conformance suite.

    Exit status: 0 fine; 1 a check or the call failed; 2 bad usage, or nothing could be run.
    """
