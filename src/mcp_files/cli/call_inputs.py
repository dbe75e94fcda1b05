"""Reads what is typed for `call`."""

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from mcp import StdioServerParameters

from mcp_files.client import Upload
from mcp_files.protocol.dialects.base import member
from mcp_files.protocol.errors import JSON
from mcp_files.protocol.markers import branches, is_marked
from mcp_files.redaction import printable

from .check_inputs import given_subject

Values = Mapping[str, Sequence[str | Upload]]


def given_server(text: str, stdio: bool) -> str | StdioServerParameters:
    if not stdio:
        url, _ = given_subject([text])
        if not url:
            raise click.UsageError("Begin the URL with http:// or https://, or add --stdio to run a command.")
        return url
    try:
        command, *arguments = shlex.split(text)
    except ValueError:
        raise click.UsageError("With --stdio, give a whole command line as one word.") from None
    return StdioServerParameters(command=command, args=arguments, env=dict(os.environ))


def given_values(words: Sequence[str]) -> Values:
    values: dict[str, list[str | Upload]] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not (name and equals) or name.startswith("@"):
            raise click.UsageError(f"Write {word!r} as NAME=VALUE or NAME=@PATH.")
        is_file = text.startswith("@") and not text.startswith("@@")
        values.setdefault(name, []).append(_file(text[1:]) if is_file else text.removeprefix("@"))
    return values


def typed(schema: JSON, values: Values) -> JSON:
    """Each value as the type that the schema gives its name."""
    arguments = {}
    for name, given in values.items():
        options = [
            option for part in branches(schema, schema) for option in branches(schema, member(part, "properties", name))
        ]
        arrays = [option for option in options if "array" in _types(option)]
        items = [item for array in arrays for item in branches(schema, array.get("items"))]
        only_arrays = arrays and all(option in arrays or _types(option) == ["null"] for option in options)
        is_json_array = isinstance(given[0], str) and given[0].lstrip().startswith("[")
        if len(given) == 1 and (is_json_array or not only_arrays):
            arguments[name] = _value(name, given[0], options)
        elif arrays or not options:
            arguments[name] = [_value(name, value, items) for value in given]
        else:
            raise click.UsageError(f"{name} is given {len(given)} times, but it is not an array.")
    return arguments


def _file(text: str) -> Upload:
    if text == "-":
        return Upload(sys.stdin.buffer, name="")
    path = Path(os.path.expanduser(text))  # a shell leaves the ~ in NAME=@~/a alone
    if os.path.isdir(path) or not os.path.exists(path):
        problem = "is a directory" if text and os.path.isdir(path) else "is no file (for a leading @ in text, write @@)"
        raise click.UsageError(f"'{printable(text)}' {problem}.")
    return Upload(path)


def _value(name: str, value: str | Upload, options: Sequence[JSON]) -> Any:
    if isinstance(value, Upload):
        return value
    is_uri = value.startswith(("data:", "mcp-file:"))
    wants_file = any(map(is_marked, options)) and all(is_marked(part) or _types(part) == ["null"] for part in options)
    if wants_file and not is_uri and not value.startswith("{"):
        raise click.UsageError(f"{name} takes a file: write {name}=@PATH.")
    types = [kind for option in options for kind in _types(option)]
    if is_uri or "string" in types:
        return value
    try:
        return json.loads(value.lower() if "boolean" in types else value, parse_constant=int)  # which refuses NaN
    except ValueError:
        if not types:
            return value
        raise click.UsageError(f"{name} must be {printable(' or '.join(types))}, written as JSON.") from None


def _types(schema: JSON) -> list[str]:
    kinds = schema.get("type", [])
    return [str(kind) for kind in (kinds if isinstance(kinds, list) else [kinds])]
