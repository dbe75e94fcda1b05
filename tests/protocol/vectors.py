"""Reads `spec/vectors/` as pytest parameters."""

import json

import pytest

from mcp_files_conformance.spec.catalogue import DATA

TOPICS = sorted(file.name.removesuffix(".json") for file in (DATA / "vectors").iterdir() if file.name != "schema.json")


def document(topic):
    return json.loads((DATA / "vectors" / f"{topic}.json").read_bytes())


def cases(topic):
    """Each case as `(given, allowed)`."""
    return [
        pytest.param(group["given"] | case["input"], case["allowed"], id=f"{topic}/{group['title']}/{case['name']}")
        for group in document(topic)["groups"]
        for case in group["cases"]
    ]
