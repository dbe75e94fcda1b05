"""Defects in how a client fetches, checks and saves a returned file."""

from dataclasses import replace
from pathlib import Path

from ...listen import Response
from ...model import Json
from ..adapter import Ending, Report
from ..proxy import Proxy, afterwards, around_case, around_transfer, edits_results
from ..run import Transfer
from ..script import TEXT


def save(path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(TEXT.content)


@edits_results("resultType")
def overlooks_downloads(proxy: Proxy, result: Json) -> None:
    """Returns a result without fetching the files that it offers."""
    if "content" in result:
        result.update(content=[], _meta={})


@around_transfer
async def verifies_nothing(proxy: Proxy, transfer: Transfer) -> Response | None:
    """Accepts whatever a download target sends."""
    await proxy.transfer(transfer)
    return Response(200, body=TEXT.content)


@around_transfer
async def checks_encoded_bytes(proxy: Proxy, transfer: Transfer) -> Response | None:
    """Accepts gzip, but does not decode it."""
    transfer.headers = [("Accept-Encoding", "gzip")]
    response = await proxy.transfer(transfer)
    return response and replace(response, headers=())


@around_transfer
async def reads_to_the_end(proxy: Proxy, transfer: Transfer) -> Response | None:
    """Compares the size only once the whole body is in."""
    response = await proxy.transfer(transfer)
    if response and not isinstance(response.body, bytes):
        async for _ in response.body:
            pass
        return Response(200)
    return response


@afterwards
async def leaves_partial_files(proxy: Proxy, report: Report) -> None:
    """Leaves its temporary file behind when a download fails."""
    if report.ending is not Ending.COMPLETED:
        save(proxy.downloads / ".sample.part")


@afterwards
async def trusts_names(proxy: Proxy, report: Report) -> None:
    """Follows a name that leads out of the download directory."""
    if (name := proxy.run.script.described.get("name", "")).endswith(("/escaped.txt", "/nested.txt")):
        save(proxy.downloads / name)


@around_case
async def overwrites(proxy: Proxy, case: Json) -> Report:
    """Saves over a file of the same name."""
    (proxy.downloads / str(TEXT.name)).unlink(missing_ok=True)
    return await proxy.case(case)


@afterwards
async def makes_files_executable(proxy: Proxy, report: Report) -> None:
    """Saves files with execute permission."""
    for path in proxy.downloads.iterdir():
        path.chmod(0o755)


@afterwards
async def calls_again_for_a_download(proxy: Proxy, report: Report) -> None:
    """Calls the tool again when a download fails."""
    if report.ending is not Ending.COMPLETED:
        await proxy.rpc(proxy.run.calls[0])


@afterwards
async def hides_failures(proxy: Proxy, report: Report) -> Report:
    """Assumes that a returned file can always be had."""
    return Report(Ending.COMPLETED)
