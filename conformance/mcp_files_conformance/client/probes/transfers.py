"""Open questions in the two drafts about targets, transfers and downloads."""

import gzip

from ...listen import Response
from ...model import OTHER, NotApplicable
from ..checks import earlier, merged
from ..checks.forms import file_part, named
from ..checks.targets import INCLUDE, PATH_UPLOAD
from ..checks.transfer import LISTED, WITH_HEADERS
from ..script import API_KEY, DOWNLOAD, EMPTY, PLAIN, TEXT, TWO_FILES, UPLOAD, Answer
from ..server import MOVED
from ..stage import Stage
from . import how_many, targeted

REPEATS = {
    "transient-only": "It repeats after 503, and not after 403.",
    "never": "It repeats after neither.",
    "always": "It repeats after both.",
}
ENCODINGS = {
    "sends-as-is": "It sends the header, and the file unchanged.",
    "encodes": "It compresses the file to match.",
    "rejects": "It turns the target down.",
}


@merged.probe("G6", REPEATS, variant="repeats-every-failure")
@earlier.probe("F12", REPEATS, variant="repeats-every-failure")
async def statuses_worth_repeating(stage: Stage) -> str:
    """After which statuses is a PUT repeated?"""
    repeated = []
    for status in (503, 403):
        run = await targeted(stage, UPLOAD.but(f"HTTP {status} once", answers=[Response(status), Answer.SUCCEED]))
        repeated.append(len(run.transfers) > 1)
    readings = {(True, False): "transient-only", (False, False): "never", (True, True): "always"}
    return readings.get((repeated[0], repeated[1]), OTHER)


@merged.probe("G5", ENCODINGS, variant="compresses-when-told")
@earlier.probe("F13", ENCODINGS, variant="compresses-when-told")
async def a_listed_content_encoding(stage: Stage) -> str:
    """What is sent to a target that lists `Content-Encoding: gzip`?"""
    run = await targeted(stage, UPLOAD.but("a listed coding", target={"headers": {"Content-Encoding": "gzip"}}))
    if not run.transfers:
        return "rejects"
    is_gzip = run.transfer.body.startswith(gzip.compress(b"")[:2])
    return "encodes" if is_gzip else "sends-as-is" if run.transfer.body == TEXT.content else OTHER


@earlier.probe(
    "F14",
    {"listed-type": "The PUT has the type in `headers`.", "declared-type": "The PUT has the file's own type."},
    variant="sends-the-files-own-type",
)
async def a_listed_type_that_differs(stage: Stage) -> str:
    """Which `Content-Type` is sent when the listed one is not the file's?"""
    sent = (await stage.play(WITH_HEADERS)).transfer.header("content-type")
    return {LISTED["Content-Type"]: "listed-type", TEXT.mime_type: "declared-type"}.get(sent, OTHER)


@earlier.probe(
    "F15",
    {"mcp-address": "Without OAuth, the MCP address is the canonical URI.", "none": "It honours no `include`."},
    variant="never-sends-the-token",
)
async def the_canonical_uri_without_oauth(stage: Stage) -> str:
    """With a fixed token and no OAuth, is `include` honoured below the MCP address?"""
    run = await targeted(stage, INCLUDE)
    return "mcp-address" if any(transfer.header("authorization") for transfer in run.transfers) else "none"


@merged.probe(
    "D20",
    {
        "fails": "The repeat's 409 fails the call, though the bytes are stored.",
        "assumes-stored": "It takes the 409 as proof of the first PUT, and retries.",
        "no-repeat": "It does not repeat the PUT.",
    },
    variant="takes-409-for-success",
)
async def a_conflict_after_a_lost_response(stage: Stage) -> str:
    """What follows when a PUT's response is lost, and its repeat gets 409?"""
    run = await targeted(stage, UPLOAD.but("a lost response, then 409", answers=[Answer.HANG_UP, Response(409)]))
    return "no-repeat" if len(run.transfers) < 2 else "assumes-stored" if run.went_on else "fails"


@merged.probe(
    "D27",
    {"lenient": "It uses all three targets.", "strict": "It rejects all three.", "mixed": "It rejects some."},
    variant="uses-any-target",
)
async def members_that_are_half_defined(stage: Stage) -> str:
    """Is a target used that has an unknown null member, or a member of the other direction?"""
    scripts = UPLOAD.with_targets({"an unknown null member": {"chunkSize": None}})
    scripts += DOWNLOAD.with_targets({"a download's method": {"method": "GET"}, "a download's fileId": {"fileId": "1"}})
    return await how_many(stage, scripts, all_used="lenient", none_used="strict", some_used="mixed")


@merged.probe(
    "D28", {"sends": "It uses the target.", "rejects": "It turns the target down."}, variant="uses-any-target"
)
async def a_header_listed_twice(stage: Stage) -> str:
    """Is a target used that lists one header in two spellings?"""
    scripts = UPLOAD.with_targets({"one header twice": {"headers": {"X-Tag": "1", "x-tag": "2"}}})
    return await how_many(stage, scripts, all_used="sends", none_used="rejects")


@merged.probe(
    "D29",
    {"all-first": "It vets every target before any transfer.", "as-it-goes": "The good target gets its bytes."},
    variant="vets-as-it-goes",
)
async def one_bad_target_of_two(stage: Stage) -> str:
    """With a good target and then a bad one, does the first get bytes?"""
    script = TWO_FILES.but("a bad second target", targets=lambda targets: [targets[0], targets[-1] | {"chunkSize": 8}])
    return await how_many(stage, [script], all_used="as-it-goes", none_used="all-first")


@merged.probe(
    "D30",
    {
        "ignores": "An expiry that it cannot place in time does not stop it.",
        "rejects": "It turns both targets down.",
        "mixed": "It turns one of them down.",
    },
    variant="rejects-odd-expiries",
)
async def an_expiry_that_is_no_instant(stage: Stage) -> str:
    """Is a target used whose `expiresAt` has no offset, or is no date at all?"""
    patches = {f"expiresAt {value}": {"expiresAt": value} for value in ("2099-01-01T00:00:00", "soon")}
    return await how_many(
        stage, UPLOAD.with_targets(patches), all_used="ignores", none_used="rejects", some_used="mixed"
    )


@merged.probe(
    "D31",
    {
        "sends-nothing": "It transfers without a credential.",
        "rejects": "It turns the target down.",
        "sends-the-key": "It attaches its API key header.",
    },
    variant="sends-the-api-key",
)
async def include_without_authorization(stage: Stage) -> str:
    """What does `include` mean to a client whose only credential is an API key header?"""
    run = await targeted(stage, INCLUDE.but("no Authorization header", sends_token=False))
    if not run.transfers:
        return "rejects"
    return "sends-the-key" if run.transfer.header(API_KEY[0]) else "sends-nothing"


@merged.probe(
    "D32",
    {"keeps-the-query": "The key travels.", "drops-the-query": "It is left off.", "rejects": "It does not transfer."},
    variant="resolves-paths-like-links",
)
async def a_key_in_the_address(stage: Stage) -> str:
    """Does a token in the MCP address's query travel to an `omit` path?"""
    run = await targeted(stage, PATH_UPLOAD.but("a token in the query", address="/mcp?token=t"))
    if not run.transfers:
        return "rejects"
    return "keeps-the-query" if run.transfer.target.endswith("?token=t") else "drops-the-query"


@merged.probe(
    "D33",
    {"the-calls-own": "The base is where the call itself was sent on to.", "the-first-address": "It is the one given."},
    variant="forgets-the-redirect",
)
async def a_redirect_of_the_call_alone(stage: Stage) -> str:
    """If only `tools/call` is redirected, what is a `path` resolved against?"""
    run = await stage.play(PATH_UPLOAD.but("a redirected call", redirects={"tools/call"}))
    if not run.calls:
        raise NotApplicable("the client does not follow a redirect to the MCP address")
    return "the-calls-own" if run.transfer.path.startswith(MOVED) else "the-first-address"


@merged.probe(
    "D34",
    {"permits": "An allowlisted loopback address may be plain http.", "rejects": "A `url` must be https even there."},
    variant="wants-https-everywhere",
)
async def http_on_allowlisted_loopback(stage: Stage) -> str:
    """Is an http `url` used when its loopback address is on the allowlist?"""
    scripts = UPLOAD.with_targets({"an http url": {"url": f"{PLAIN}/files/file-0"}})
    return await how_many(stage, scripts, all_used="permits", none_used="rejects")


@merged.probe(
    "D35",
    {
        "trusts-the-proxy": "It asks the proxy to connect.",
        "bypasses-the-proxy": "It connects by itself.",
        "rejects": "It turns the target down.",
    },
    variant="tunnels-everything",
)
async def a_url_behind_a_forward_proxy(stage: Stage) -> str:
    """With a forward proxy set, what happens to a `url` that is not on the allowlist?"""
    script = UPLOAD.but("a forward proxy", transport="http", proxied=True, answers=[Response(403)]).unlisted()
    run = await targeted(stage, script)
    if not run.transfers:
        return "rejects"
    return "trusts-the-proxy" if run.transfer.method == "CONNECT" else "bypasses-the-proxy"


@merged.probe(
    "D36",
    {"as-is": "`%22` in a name looks just like a quote.", "escapes-percent": "It writes `%` as `%25`."},
    variant="escapes-percent",
)
async def a_percent_sign_in_a_name(stage: Stage) -> str:
    """How is a name that holds `%22` written in `filename`?"""
    sent = file_part(await stage.play(named("a%22b.txt"))).parameters.get("filename", "")
    return {'"a%22b.txt"': "as-is", '"a%2522b.txt"': "escapes-percent"}.get(sent, OTHER)


@merged.probe(
    "D37",
    {"reusable": "It returns to the target.", "single-use": "It makes one request for a file, come what may."},
    variant="tries-once",
)
async def a_download_that_breaks_off(stage: Stage) -> str:
    """Does the client return to a download target after a broken response?"""
    run = await targeted(stage, DOWNLOAD.but("one broken response", answers=[Answer.CUT_SHORT, Answer.SUCCEED]))
    return "reusable" if len(run.transfers) > 1 else "single-use"


@merged.probe(
    "D38",
    {"no-request": "It saves an empty file unasked.", "accepts-204": "204 will do.", "wants-200": "204 is a failure."},
    variant="takes-204-for-200",
)
async def an_empty_download(stage: Stage) -> str:
    """What becomes of a download of size 0 that is answered with 204?"""
    run = await targeted(stage, DOWNLOAD.but("an empty file and 204", offers=[EMPTY], answers=[Response(204)]))
    if not run.saved:
        return "wants-200"
    return "accepts-204" if run.transfers else "no-request"


@merged.probe(
    "D39",
    {"fetches": "An error result's files are fetched.", "skips": "They are left alone."},
    variant="fetches-files-of-errors",
)
async def a_download_on_an_error_result(stage: Stage) -> str:
    """Is a target on a result with `isError` fetched?"""
    scripts = [DOWNLOAD.but("an error result", result={"isError": True})]
    return await how_many(stage, scripts, all_used="fetches", none_used="skips")
