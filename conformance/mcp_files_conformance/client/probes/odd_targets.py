"""Probes with a target that parsers and encoders treat differently, and their variants."""

from ...model import OTHER, Json
from ..checks import merged
from ..proxy import Proxy, edits_results
from ..script import STORAGE, UPLOAD
from ..stage import Stage
from . import how_many, targeted

ACCENTED = "café"


@merged.probe(
    "N1",
    {
        "repairs": "It uses a URL that RFC 3986 does not allow, as a browser would.",
        "rejects": "It turns the target down.",
    },
    variant="uses-any-target",
)
async def a_url_with_a_backslash(stage: Stage) -> str:
    """Is a `url` used that has a backslash in its path?"""
    scripts = UPLOAD.with_targets({"a backslash": {"url": f"{STORAGE}/files\\file-0"}})
    return await how_many(stage, scripts, all_used="repairs", none_used="rejects")


@merged.probe(
    "N2",
    {
        "latin-1": "Each character becomes one byte.",
        "utf-8": "The value is sent in UTF-8.",
        "rejects": "It turns the target down.",
    },
    variant="wants-ascii-headers",
)
async def a_header_value_with_an_accent(stage: Stage) -> str:
    """How is a listed header sent whose value is not ASCII?"""
    run = await targeted(stage, UPLOAD.but("an accented header", target={"headers": {"X-Place": ACCENTED}}))
    if not run.transfers:
        return "rejects"
    received = (run.transfer.header("x-place") or "").encode("latin-1")
    return {ACCENTED.encode(encoding): encoding for encoding in ("latin-1", "utf-8")}.get(received, OTHER)


@edits_results("headers")
def wants_ascii_headers(proxy: Proxy, target: Json) -> None:
    """Rejects a target with a header value beyond ASCII."""
    if not all(value.isascii() for value in target["headers"].values()):
        target["url"] = "no URL"
