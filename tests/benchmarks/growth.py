"""Every other way in and out, at a usual size and at ten times that. None may grow faster than its input."""

from tests.benchmarks import jobs
from tests.benchmarks.rig import MIB, Side
from tests.benchmarks.servers import Server, bare_sdk, on_fastmcp, ours
from tests.benchmarks.targets import MCP_FILES, Row

USUAL = 10 * MIB
LINEAR = "<= 12"  # ten, and room for noise


def tenfold(rig, work, usual, side_for, target=LINEAR):
    usual = rig.scaled(usual)
    results = rig.alternate({"tenfold": side_for(10 * usual), "usual": side_for(usual)})
    return Row(work, "ms", *(1000 * result.seconds for result in results.values()), target)


def routes(rig):
    """Ten times the usual size, against the usual size."""

    def transfer(work, job, server, usual=USUAL, **options):
        return tenfold(rig, work, usual, lambda size: Side(server, job, {"path": rig.file(size), **options}))

    for dialect in ("draft-2026-11-07", "draft-2026-10-21", "sep-2631"):
        server = Server(ours, {"dialects": [dialect]})
        yield transfer(f"{dialect}, 10 MiB up", jobs.our_upload, server, dialect=dialect)
        yield transfer(f"{dialect}, 10 MiB down", jobs.our_download, server, dialect=dialect)
    yield transfer("link, 10 MiB up", jobs.link_upload, Server(ours))
    yield transfer("link, 10 MiB down", jobs.bare_get, Server(ours), by_link=True)
    yield transfer("TLS, 10 MiB up", jobs.our_upload, Server(ours, tls=True))
    yield transfer("TLS, 10 MiB down", jobs.our_download, Server(ours, tls=True))
    yield transfer("FastMCP, 10 MiB up", jobs.our_upload, Server(on_fastmcp))
    yield transfer("mcp-files call, 10 MiB up", jobs.call_command, Server(ours), program=MCP_FILES)
    yield transfer("inline, 100 KB", jobs.our_upload, Server(ours), 100_000)
    load = {"path": rig.file(rig.scaled(MIB)), "policy": jobs.OUT_OF_BAND}
    yield tenfold(
        rig,
        "ten files of 1 MiB in a call",
        10,
        lambda count: Side(Server(ours), jobs.our_upload, load | {"copies": count}),
    )


def listing(rig):
    """`tools/list` with 5,000 tools, against 500."""

    def sides(app, **options):
        def side(count):
            # Every run lists as many tools in all, or only the larger would be sure to meet the garbage collector.
            load = {"at_least": count, "calls": 10 * rig.scaled(500) // count, **options}
            return Side(Server(app, {"tools": count}), jobs.list_tools, load)

        return side

    yield tenfold(rig, "file tools, to our client", 500, sides(ours, open_client=jobs.our_client))
    yield tenfold(rig, "file tools and their link variants, to the SDK's", 500, sides(ours))
    yield tenfold(rig, "the bare SDK, with strings for files", 500, sides(bare_sdk), target="")


def sweeper(rig):
    """Sweeping 100,000 expired files, against 10,000."""
    yield tenfold(rig, "directory and SQLite", 10_000, lambda count: Side(None, jobs.sweep, {"count": count}))


GROWTH = [routes, listing, sweeper]
