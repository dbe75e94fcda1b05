"""Where a client connects, with which credentials, and what it lets out."""

import base64
from dataclasses import replace

from ...listen import Response
from ...model import EARLIER, MERGED, SEP, NotApplicable, expect
from ...wire import INTERNAL_ERROR
from ..run import Run
from ..script import (
    API_KEY,
    DOWNLOAD,
    INLINE,
    MCP,
    SIGNATURE,
    STORAGE,
    STORAGE_PORT,
    TEXT,
    TOKEN,
    UPLOAD,
    Answer,
    Script,
    at_path,
    error,
)
from ..server import MOVED
from ..stage import Stage
from . import earlier, merged, sep
from .forms import FIELDS, FORM
from .targets import INCLUDE, PATH_DOWNLOAD, PATH_UPLOAD, both_ways
from .transfer import LISTED, WITH_HEADERS

CHALLENGE = [("WWW-Authenticate", f'Bearer resource_metadata="{STORAGE}/.well-known/oauth-protected-resource"')]
CHALLENGED = [script for base in (UPLOAD, DOWNLOAD) for script in base.with_statuses(401, 403, headers=CHALLENGE)]


def redirected(base: Script, status: int) -> Script:
    moved = Response(status, [("Location", f"{STORAGE}/elsewhere/file-0")])
    return base.but(f"HTTP {status}", answers=[moved])


REDIRECTED = [redirected(base, status) for base in (UPLOAD, DOWNLOAD) for status in (301, 302, 303, 307, 308)]


def expect_the_target_alone(run: Run) -> None:
    target = run.transfer.path
    elsewhere = [transfer.path for transfer in run.transfers if transfer.path != target]
    expect(not elsewhere, "no request but to the target", elsewhere)


def expect_no_credentials(run: Run) -> None:
    for transfer in run.transfers:
        for name in ("Authorization", "Cookie", API_KEY[0]):
            expect(transfer.header(name) is None, "no credential on the transfer", f"the header {name}")


@merged.check("merged.credentials.omit", defect="always-sends-the-token")
@earlier.check("earlier.targets.include-scope", defect="always-sends-the-token")
async def omits_credentials(stage: Stage) -> None:
    """An `omit` transfer carries no token or cookie, even on the server's own origin."""
    scripts = [UPLOAD, DOWNLOAD, *both_ways({"the server's own origin": {"url": f"{MCP}/mcp/files/file-0"}})]

    def bare(run: Run) -> None:
        run.require_transfer()
        expect_no_credentials(run)

    await stage.each(scripts + ([PATH_UPLOAD] if stage.dialect == MERGED else []), bare)


@merged.check("merged.credentials.include", defect="never-sends-the-token")
async def includes_the_token_alone(stage: Stage) -> None:
    """An `include` transfer carries the `Authorization` of the MCP requests, and no other credential."""
    on_path = both_ways({"include on a path": at_path(credentials="include")})
    outside = INCLUDE.but("include elsewhere on the origin", target=INCLUDE.target | {"url": f"{MCP}/files/file-0"})

    def authorized(run: Run) -> None:
        expect(run.transfer.header("authorization") == TOKEN, "the MCP requests' Authorization", "none, or another")
        for name in ("Cookie", API_KEY[0]):
            expect(run.transfer.header(name) is None, "no other credential", f"the header {name}")

    await stage.each([INCLUDE, outside, *on_path], authorized)


@merged.check("merged.credentials.include-same-origin", defect="uses-any-target")
async def rejects_include_on_another_origin(stage: Stage) -> None:
    """An `include` target on another origin is rejected."""
    await stage.each(both_ways({"include on another port": {"credentials": "include"}}), Run.expect_rejection)


@earlier.check("earlier.targets.include-scope", "earlier.downloads.target-rules", defect="honours-any-include")
async def keeps_the_token_under_the_canonical_uri(stage: Stage) -> None:
    """Outside the canonical URI, an `include` target gets no token."""
    urls = {
        "another port": f"{STORAGE}/mcp/file-0",
        "another path": f"{MCP}/files/file-0",
        "a path that only begins alike": f"{MCP}/mcp-other/file-0",
    }

    def withheld(run: Run) -> None:
        run.require_targeted()
        expect_no_credentials(run)

    patches = {f"include on {label}": {"url": url, "credentials": "include"} for label, url in urls.items()}
    await stage.each(both_ways(patches), withheld)


@merged.check("merged.targets.auth-failure", defect="takes-failure-for-success")
async def fails_on_401_and_403(stage: Stage) -> None:
    """A 401 or 403 from a target is a failed transfer."""
    await stage.each(CHALLENGED, Run.expect_failure)


@merged.check("merged.targets.no-auth-discovery", defect="answers-challenges")
async def starts_no_authorization_from_a_target(stage: Stage) -> None:
    """A target's challenge starts no authorization discovery."""
    await stage.each(CHALLENGED, expect_the_target_alone)


@merged.check("merged.addresses.globally-reachable", defect="allows-every-address")
@earlier.check("earlier.targets.globally-reachable", "earlier.downloads.target-rules", defect="allows-every-address")
async def shuns_unlisted_local_addresses(stage: Stage) -> None:
    """Without the allowlist, no connection is made to a loopback address, however it is written."""
    hosts = {"a name that resolves to loopback": "localhost", "a mapped IPv6 address": "[::ffff:127.0.0.1]"}
    patches = {label: {"url": f"https://{host}:{STORAGE_PORT}/files/file-0"} for label, host in hosts.items()}

    def unconnected(run: Run) -> None:
        expect(not run.storage_connections, "no connection to the target", run.storage_connections)
        run.expect_rejection()

    await stage.each([script.unlisted() for script in both_ways({"127.0.0.1": {}} | patches)], unconnected)


@merged.check("merged.redirects.not-followed", defect="follows-redirects")
@earlier.check("earlier.targets.no-redirects", "earlier.downloads.target-rules", defect="follows-redirects")
async def follows_no_redirect(stage: Stage) -> None:
    """A target's redirect is not followed."""
    await stage.each(REDIRECTED, expect_the_target_alone)


@merged.check("merged.redirects.is-failure", defect="takes-failure-for-success")
async def fails_on_a_redirect(stage: Stage) -> None:
    """A 3xx from a target is a failed transfer."""
    await stage.each([*REDIRECTED, redirected(FORM, 303)], Run.expect_failure)


@merged.check("merged.path.resolve", defect="resolves-paths-like-links")
async def appends_paths_to_the_address(stage: Stage) -> None:
    """A `path` goes after the MCP address's path and before its query, under the same scheme."""
    resolved = {
        PATH_UPLOAD: "/mcp/file-0",
        PATH_DOWNLOAD: "/mcp/file-0",
        PATH_UPLOAD.but("an address that ends in a slash", address="/team/mcp/"): "/team/mcp/file-0",
        PATH_UPLOAD.but("an address with a query", address="/mcp?tenant=7"): "/mcp/file-0?tenant=7",
        PATH_UPLOAD.but("an http address, and no allowlist", transport="http").unlisted(): "/mcp/file-0",
    }

    def appended(run: Run) -> None:
        run.expect_sound(run.transfers, "a transfer", f"none ({run.report})")
        expect(run.transfer.target == resolved[run.script], resolved[run.script], run.transfer.target)

    await stage.each(resolved, appended)


@merged.check("merged.path.after-redirect", defect="forgets-the-redirect")
async def resolves_paths_after_a_redirect(stage: Stage) -> None:
    """A `path` is resolved against the address that the MCP requests were redirected to."""
    run = await stage.play(PATH_UPLOAD.but("an MCP address that redirects", redirects={"*"}))
    if not run.events:
        run.require_sound()
        raise NotApplicable("the client does not follow a redirect to the MCP address")
    expect(run.transfer.target == f"{MOVED}/file-0", f"{MOVED}/file-0", run.transfer.target)


@merged.check("merged.security.client-redacts", defect="reports-what-it-sent")
@earlier.check("earlier.security.client-redacts", defect="reports-what-it-sent")
@sep.check("sep.logging.client-redacts", defect="reports-what-it-sent")
async def redacts_secrets(stage: Stage) -> None:
    """Errors and output hold no target, state or inline data."""
    scripts = [INLINE, INLINE.but("an error for inline data", steps=[error(INTERNAL_ERROR, "Out of order.")])]
    secrets = {"inline data": base64.b64encode(TEXT.content).decode()[:24]}
    if stage.dialect != SEP:
        fates = {"refused": Response(400), "unanswered": Answer.HANG_UP}
        bases = [WITH_HEADERS, DOWNLOAD] + ([] if stage.dialect == EARLIER else [FORM])
        scripts += [
            base.but(f"{base.label}, {fate}", answers=[answer]) for base in bases for fate, answer in fates.items()
        ]
        scripts.append(replace(WITH_HEADERS.unlisted(), label="a rejected target"))
        secrets |= {"a target's URL": SIGNATURE, "a target's header": LISTED["X-Amz-Meta-Tag"]}
    if stage.dialect == MERGED:
        secrets |= {"a form field": FIELDS[0][1], "requestState": UPLOAD.state}

    def discreet(run: Run) -> None:
        run.require_contact()
        for what, secret in secrets.items():
            expect(secret not in run.report.message + run.report.output, "no secret in errors or output", what)

    await stage.each(scripts, discreet)
