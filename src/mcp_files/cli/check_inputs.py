"""Reads what is typed for `check server`. No message here repeats a header or a URL, which may be secrets."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

import click

HEADER = re.compile(r"(?P<name>[\w!#$%&'*+.^`|~-]+)[ \t]*:\s*(?P<value>[!-~][\t -~]*)", re.ASCII)
OWN_HEADERS = {"accept", "content-length", "content-type", "transfer-encoding", "mcp-protocol-version", "mcp-method"}


def given_subject(words: Sequence[str]) -> tuple[str, Sequence[str]]:
    """A URL and no command, or the other way round."""
    if "://" not in words[0]:
        if re.match(r"[\w.-]+:\d+(/|$)", words[0]):
            raise click.UsageError("Begin the URL with http:// or https://.")
        return "", words
    try:
        parts = urlsplit(words[0])
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not re.fullmatch(r"[!-~]+", words[0]):
        raise click.UsageError("The URL must be http:// or https:// with a host, and percent-encoded.")
    if "@" in parts.netloc:
        raise click.UsageError("Give credentials with --header, not in the URL.")
    if len(words) > 1:
        raise click.UsageError("Give one URL. Quote a header, as in --header 'Name: value'.")
    return words[0], ()


def given_headers(option: str, typed: Sequence[str], file: Path | None, variable: str) -> list[tuple[str, str]]:
    """Those of the variable, the file and the command line. Of two with one name, the later counts."""
    try:
        saved = file.read_text(encoding="utf-8-sig") if file else ""
    except UnicodeError:
        raise click.UsageError(f"{file} is not UTF-8 text: save it as UTF-8.") from None
    sources = [
        (f"${variable}, line", os.environ.get(variable, "").splitlines()),
        (f"{file}, line", saved.splitlines()),
        (f"{option} number", typed),
    ]
    headers = {}
    for source, lines in sources:
        for number, line in enumerate(map(str.strip, lines), 1):
            if not line or line.startswith("#"):
                continue
            if not (header := HEADER.fullmatch(line)):
                raise click.UsageError(f"{source} {number}: write a header as 'Name: value', in printable ASCII.")
            if header["name"].lower() in OWN_HEADERS:
                raise click.UsageError(f"{source} {number}: the suite sets {header['name']} itself.")
            headers[header["name"].lower()] = (header["name"], header["value"])
    return list(headers.values())


def given_arguments(typed: Sequence[str]) -> dict[str, str]:
    if not all(re.match(r"[^=]+=", each) for each in typed):
        raise click.BadParameter("write it as NAME=VALUE.", param_hint="--arg")
    return dict(each.split("=", 1) for each in typed)


def given_ca_file(path: Path | None) -> Path | None:
    from mcp_files_conformance.http import trusting

    try:
        if path:
            trusting(path)
    except (OSError, ValueError):
        raise click.BadParameter(f"{path} holds no certificate in PEM form.", param_hint="--ca-file") from None
    return path
