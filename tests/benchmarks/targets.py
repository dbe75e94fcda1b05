"""The speed targets. Each function runs one comparison, and yields its rows."""

import operator
import sys
import sysconfig
from dataclasses import dataclass, replace
from pathlib import Path

from tests.benchmarks import jobs
from tests.benchmarks.rig import MIB, Side
from tests.benchmarks.servers import (
    HOSTS,
    Server,
    bare_sdk,
    bare_sdk_and_sink,
    bare_sink,
    bare_store,
    on_fastmcp,
    ours,
    ours_without_ledger,
    peer,
    stock_download,
)
from tests.serving import reference
from tests.storage.services import Minio, aws_environment

LARGE = 512 * MIB
SMALL = 126_000
CALLS, AT_ONCE = 480, 16
CROWD, CROWD_SIZE = 256, 4 * MIB
IMPORT_MCP = Side(None, jobs.command, {"words": [sys.executable, "-c", "import mcp"]})
MCP_FILES = Path(sysconfig.get_path("scripts"), "mcp-files")


@dataclass
class Row:
    work: str
    unit: str
    ours: float
    other: float | None = None
    target: str = ""
    """A bound on the ratio, such as `>= 2`, or on our own figure if there is no other."""

    @property
    def ratio(self):
        return self.other and self.ours / self.other

    @property
    def met(self):
        sign, bound = self.target.split()
        return {">=": operator.ge, "<=": operator.le}[sign](self.ratio or self.ours, float(bound))


def upload(rig, durable=True):
    """A large upload, from the client's path to the tool's result, against mcp-upload."""
    path, sides = rig.file(rig.scaled(LARGE)), {}
    verified = {"path": path, "send_digest": True}
    for host in HOSTS:
        settings = {"durable": durable}
        sides["ours", host] = Side(Server(ours, settings, host), jobs.our_upload, {"path": path})
        sides["peer", host] = Side(Server(peer, settings, host), jobs.peer_upload, {"path": path})
        sides["ours verified", host] = Side(Server(ours, settings, host), jobs.our_upload, verified)
        raw = Server(peer, settings | {"raw": True}, host)
        sides["peer raw", host] = Side(raw, jobs.peer_upload, {"path": path, "raw": True})
        sides["ceiling", host] = Side(Server(bare_store, settings, host), jobs.bare_verified_put, {"path": path})
    sides["ours form", "hypercorn"] = Side(Server(ours, {"durable": durable, "form": True}), jobs.our_upload, verified)
    results = replace(rig, rounds=2 * rig.rounds).alternate(sides)
    rate = {side: path.stat().st_size / MIB / result.seconds for side, result in results.items()}

    def row(work, our_side, peer_side, target=""):
        return Row(work, "MiB/s", rate[our_side], rate[peer_side], target)

    def fastest(*names):
        return max((side for side in rate if side[0] in names), key=rate.get)

    yield row("defaults, hypercorn", ("ours", "hypercorn"), ("peer", "hypercorn"), ">= 2")
    yield row("verified, raw, hypercorn", ("ours verified", "hypercorn"), ("peer raw", "hypercorn"), ">= 2")
    yield row("verified, multipart, hypercorn", ("ours form", "hypercorn"), ("peer", "hypercorn"), ">= 2")
    yield row("verified, raw, hypercorn, ceiling", ("ceiling", "hypercorn"), ("peer raw", "hypercorn"))
    for host in HOSTS[1:]:
        yield row(f"defaults, {host}", ("ours", host), ("peer", host))
        yield row(f"verified, raw, {host}", ("ours verified", host), ("peer raw", host))
    yield row("defaults, each on its fastest", fastest("ours"), fastest("peer"), ">= 2")
    yield row("verified, each at its fastest", fastest("ours verified"), fastest("peer", "peer raw"), ">= 1.4")
    yield row("verified, each at its fastest, ceiling", fastest("ceiling"), fastest("peer", "peer raw"))


def upload_unsynced(rig):
    """The same with fsync off on both sides."""
    return upload(rig, durable=False)


def small(rig, durable=True):
    """126 KB files, 16 calls at once, against mcp-upload."""
    load = {"path": rig.file(SMALL), "calls": rig.scaled(CALLS), "at_once": AT_ONCE}
    settings = {"durable": durable}
    sides = {
        "inline": Side(Server(ours, settings), jobs.our_upload, load),
        "peer": Side(Server(peer, settings), jobs.peer_upload, load),
        "out of band": Side(Server(ours, settings), jobs.our_upload, load | {"policy": jobs.OUT_OF_BAND}),
    }
    if durable:  # the peer's SQLite store always syncs
        sides["peer on SQLite"] = Side(Server(peer, {"sqlite": True}), jobs.peer_upload, load)
        sides["no ledger"] = replace(sides["out of band"], server=Server(ours_without_ledger))
    results = replace(rig, rounds=2 * rig.rounds).alternate(sides)
    rate = {side: load["calls"] / result.seconds for side, result in results.items()}
    yield Row("defaults (inline)", "calls/s", rate["inline"], rate["peer"], ">= 2")
    if durable:
        yield Row("out of band, both on SQLite", "calls/s", rate["out of band"], rate["peer on SQLite"], ">= 1.2")
    yield Row("out of band, the peer's tickets in memory", "calls/s", rate["out of band"], rate["peer"], ">= 1.2")
    if durable:
        yield Row("the same, ceiling: our ledger in memory too", "calls/s", rate["no ledger"], rate["peer"])


def small_unsynced(rig):
    """The same with fsync off on both sides."""
    return small(rig, durable=False)


def download(rig):
    """A large download, against Starlette's stock FileResponse on the same host."""
    path = rig.file(rig.scaled(LARGE))
    for host in HOSTS:
        results = rig.alternate(
            {
                "ours": Side(Server(ours, host=host), jobs.bare_get, {"path": path, "by_link": True}),
                "stock": Side(Server(stock_download, {"path": path}, host), jobs.bare_get, {"path": path}),
            }
        )
        rates = [path.stat().st_size / MIB / result.seconds for result in results.values()]
        yield Row(host, "MiB/s", *rates, ">= 3" if host == "hypercorn" else "")


def s3(rig):
    """Server CPU for a large upload with the S3 store, against mcp-upload with its directory."""
    load = {"path": rig.file(rig.scaled(LARGE))}
    with aws_environment(), Minio(rig.directory / "minio") as minio:
        server = Server(ours, {"store": minio.new_bucket().url()})
        results = rig.alternate(
            {"ours": Side(server, jobs.our_upload, load), "peer": Side(Server(peer), jobs.peer_upload, load)}
        )
    gib = load["path"].stat().st_size / MIB / 1024
    yield Row("server CPU", "ms/GiB", *(1000 * result.server_cpu / gib for result in results.values()), "<= 0.05")


def no_file(rig):
    """Calls with no file, one after another, against the SDK without this library."""

    def rows(work, job, load, rounds, client_target):
        results = replace(rig, rounds=rounds * rig.rounds).alternate(
            {
                "server": Side(Server(ours), job, load),
                "bare": Side(Server(bare_sdk), job, load),
                "both": Side(Server(ours), job, load | {"open_client": jobs.our_client}),
                "middleware": Side(Server(bare_sdk), job, load | {"open_client": jobs.client_with_middleware}),
            }
        )
        each = {side: 1000 * result.seconds / load["calls"] for side, result in results.items()}
        yield Row(f"{work}, our server", "ms", each["server"], each["bare"], "<= 1.1")
        yield Row(f"{work}, our server and client", "ms", each["both"], each["bare"], client_target)
        yield Row(f"{work}, ceiling for a client", "ms", each["middleware"], each["bare"])

    # Many short rounds, because the difference is small.
    trivial = {"calls": rig.scaled(CALLS // 8)}
    yield from rows("a trivial call", jobs.plain_calls, trivial, 16, "<= 1.1")
    yield from rows("5,000 rows each way", jobs.table_calls, {"calls": 5, "rows": rig.scaled(5000)}, 4, "")
    sides = {files: Side(Server(on_fastmcp, {"files": files}), jobs.plain_calls, trivial) for files in (True, False)}
    results = replace(rig, rounds=16 * rig.rounds).alternate(sides)
    each = [1000 * result.seconds / trivial["calls"] for result in results.values()]
    yield Row("a trivial call on FastMCP, against FastMCP alone", "ms", *each)


def commands(rig):
    """Whole commands, against `python -c "import mcp"`."""
    with reference(rig.directory / "reference", "--tls", "--principals", "2", "--extra-fixtures") as served:
        first, second = (f"Authorization: Bearer {token}" for token in served.tokens)
        suite = [MCP_FILES, "check", "server", served.url, "--dialect", "draft-2026-11-07", "--ca-file", served.ca_file]
        suite += ["--header", first, "--other-header", second]
        results = rig.alternate(
            {
                "help": Side(None, jobs.command, {"words": [MCP_FILES, "--help"]}),
                "import": IMPORT_MCP,
                "suite": Side(None, jobs.command, {"words": suite}),
            }
        )
    took = {side: 1000 * result.seconds for side, result in results.items()}
    yield Row("mcp-files --help", "ms", took["help"], took["import"], "<= 0.333")
    yield Row("mcp-files check server, one dialect", "ms", took["suite"], took["import"], "<= 5")


def crowd(rig):
    """256 uploads of 4 MiB at once, each round on a new server."""
    load = {"path": rig.file(rig.scaled(CROWD_SIZE)), "uploads": rig.scaled(CROWD)}
    result = rig.afresh(Side(Server(ours), jobs.crowd, load))
    yield Row("peak server memory for each", "MiB", result.growth / MIB / load["uploads"], target="<= 1")
    yield Row("a trivial call meanwhile, median", "ms", 1000 * result.p50)
    yield Row("a trivial call meanwhile, p99", "ms", 1000 * result.p99)


def ceilings(rig):
    """What this machine allows, with none of our code."""
    large, calls = {"path": rig.file(rig.scaled(LARGE))}, rig.scaled(CALLS)
    by_size = {
        "SHA-256": Side(None, jobs.sha256, large),
        "write and fsync": Side(None, jobs.disk, large),
        **{f"{host} drops the body": Side(Server(bare_sink, host=host), jobs.bare_put, large) for host in HOSTS},
    }
    load = {"calls": calls, "at_once": AT_ONCE}
    by_count = {
        "126 KB files written and synced in turn": Side(None, jobs.disk, {"path": rig.file(SMALL), "times": calls}),
        "bare SDK calls, 16 at once": Side(Server(bare_sdk), jobs.plain_calls, load),
        "two such calls and a 126 KB PUT that is dropped": Side(
            Server(bare_sdk_and_sink), jobs.bare_exchanges, load | {"path": rig.file(SMALL)}
        ),
        "calls with 168 KB of text": Side(Server(bare_sdk), jobs.plain_calls, load | {"text": "a" * 168_000}),
    }
    for work, result in rig.alternate(by_size).items():
        yield Row(work, "MiB/s", large["path"].stat().st_size / MIB / result.seconds)
    for work, result in rig.alternate(by_count).items():
        yield Row(work, "a second", calls / result.seconds)


TARGETS = [upload, upload_unsynced, small, small_unsynced, download, s3, no_file, commands, crowd, ceilings]
