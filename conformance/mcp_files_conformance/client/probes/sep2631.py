"""Open questions in SEP-2631."""

from ...listen import Response
from ...model import OTHER, NotApplicable, dig
from ...wire import CAPABILITIES, METHOD_NOT_FOUND
from ..checks import sep
from ..checks.connections import redirected
from ..checks.sep2631 import IN_A_FORM, MULTIPART, UNKNOWN_MODE
from ..forms import BOUNDARY, parts_of
from ..script import ABSENT, DOWNLOAD, INLINE, OTHER_TEXT, PAST, PLAIN, TEXT, UPLOAD, Sample, error
from ..stage import Stage
from . import how_many, targeted
from .calls import is_sent

ANY_MODE = UPLOAD.but("no transferModes", marker={"transferModes": ABSENT})


@sep.probe(
    "S1",
    {"adds-boundary": "It completes the listed header.", "as-listed": "It sends the header without a boundary."},
    variant="sends-content-type-verbatim",
)
async def a_listed_multipart_type(stage: Stage) -> str:
    """Does a listed `Content-Type: multipart/form-data` get a boundary?"""
    (script,) = MULTIPART.with_targets({"a listed type": {"headers": {"Content-Type": "multipart/form-data"}}})
    sent = (await stage.play(script)).transfer.header("content-type")
    return "adds-boundary" if BOUNDARY.match(sent or "") else "as-listed"


@sep.probe(
    "S4",
    {"url-suffices": "It fills in what is missing.", "all-required": "It turns the descriptor down."},
    variant="wants-whole-descriptors",
)
async def a_descriptor_with_only_a_url(stage: Stage) -> str:
    """Is a descriptor used that has neither `method` nor `transport`?"""
    scripts = UPLOAD.with_targets({"a bare url": {"method": ABSENT, "transport": ABSENT}})
    return await how_many(stage, scripts, all_used="url-suffices", none_used="all-required")


@sep.probe(
    "S6",
    {
        "per-request": "In each request's `_meta`, under `files`.",
        "initialize": "In `initialize`.",
        "extensions": "Under `extensions`.",
    },
    variant="declares-under-extensions",
)
async def where_the_capability_goes(stage: Stage) -> str:
    """Where does the client declare `files`?"""
    run = await targeted(stage, UPLOAD)
    for request in run.requests("initialize", "files/authorizeUpload"):
        if request.declared(run.dialect) is not None:
            return "initialize" if request.method == "initialize" else "per-request"
        if dig(request.params, "_meta", CAPABILITIES, "extensions") or dig(
            request.params, "capabilities", "extensions"
        ):
            return "extensions"
    return OTHER


@sep.probe(
    "S7",
    {"tries": "It asks, and would read -32601.", "wants-a-sign": "It asks only a server that shows support."},
    variant="wants-a-server-capability",
)
async def a_server_that_shows_no_support(stage: Stage) -> str:
    """Is `files/authorizeUpload` tried, for a large file, on a server that gives no sign of it?"""
    large = {"file": Sample(TEXT.content * 50_000)}
    unknown = {"files/authorizeUpload": error(METHOD_NOT_FOUND, "No such method.")}
    run = await stage.play(ANY_MODE.but("no sign of support", arguments=large, overrides=unknown))
    run.require_contact()
    return "tries" if run.requests("files/authorizeUpload") else "wants-a-sign"


@sep.probe(
    "S9", {"both-forms": "It sends multipart too.", "raw-only": "It turns multipart down."}, variant="refuses-multipart"
)
async def a_multipart_descriptor(stage: Stage) -> str:
    """Does a client that declares `https` send multipart?"""
    return await how_many(stage, [MULTIPART], all_used="both-forms", none_used="raw-only")


@sep.probe(
    "S10",
    {"file-last": "The fields come first, as object stores want.", "file-earlier": "A field follows the file."},
    variant="puts-the-file-first",
)
async def the_place_of_the_file_part(stage: Stage) -> str:
    """Where among the parts does the file go?"""
    run = await targeted(stage, MULTIPART)
    if not run.transfers:
        raise NotApplicable("the client turns down multipart")
    return "file-last" if parts_of(run.transfer)[-1].name == "payload" else "file-earlier"


@sep.probe(
    "S12",
    {"no-mode": "An empty list allows nothing.", "any-mode": "An empty list is like none."},
    variant="always-uploads",
)
async def an_empty_list_of_modes(stage: Stage) -> str:
    """Is a file sent for a field with `transferModes: []`?"""
    run = await stage.play(UPLOAD.but("an empty list of modes", marker={"transferModes": []}))
    run.require_contact()
    return "any-mode" if run.calls else "no-mode"


@sep.probe(
    "S13",
    {"inline": "A small file goes as a `data:` URI, which any server takes.", "upload": "It asks for an upload."},
    variant="inlines-unless-told",
)
async def a_field_without_modes(stage: Stage) -> str:
    """How does a small file travel when `transferModes` is absent?"""
    run = await stage.play(ANY_MODE)
    run.expect_success()
    return "inline" if run.inline else "upload"


@sep.probe(
    "S15",
    {"hint-only": "An extension in `accept` stops no file.", "matches-names": "It holds the file's name to it."},
    variant="ignores-limits",
)
async def an_extension_in_accept(stage: Stage) -> str:
    """Is `sample.txt` sent for a field that accepts only `.pdf`?"""
    return (
        "hint-only" if await is_sent(stage, UPLOAD.but("accept .pdf", marker={"accept": [".pdf"]})) else "matches-names"
    )


@sep.probe(
    "S16",
    {"no-name": "Its `data:` URIs carry no name.", "name-parameter": "They have `name=`."},
    variant="names-data-uris",
)
async def a_name_in_a_data_uri(stage: Stage) -> str:
    """Does the client put the file's name in a `data:` URI?"""
    ((_, uri),) = (await stage.play(INLINE)).inputs
    return "name-parameter" if ";name=" in uri.partition(",")[0] else "no-name"


@sep.probe(
    "S19",
    {"declines": "It answers `decline`.", "cancels": "It answers `cancel`.", "fails": "It fails the whole call."},
    variant="cancels-impossible-forms",
)
async def a_form_that_cannot_be_filled(stage: Stage) -> str:
    """How is a form rejected whose file field has no mode that the client knows?"""
    run = await stage.play(IN_A_FORM.but("a form with an unknown mode", marker=UNKNOWN_MODE))
    run.expect_sound(run.calls, "a call", run.report)
    action = dig(run.calls[-1].params, "inputResponses", "form", "action")
    return {"decline": "declines", "cancel": "cancels", None: "fails"}.get(action, OTHER)


@sep.probe(
    "S21",
    {"any-2xx": "201, 202 and 204 all complete an upload.", "not-every-2xx": "Some of them do not."},
    variant="wants-200",
)
async def statuses_that_complete_an_upload(stage: Stage) -> str:
    """Which statuses tell the client that its upload is complete?"""
    went_on = [(await targeted(stage, script)).went_on for script in UPLOAD.with_statuses(201, 202, 204)]
    return "any-2xx" if all(went_on) else "not-every-2xx"


@sep.probe(
    "S23",
    {"stops": "A digest that is not its file's ends the call.", "goes-on": "It takes the digest for an echo."},
    variant="ignores-returned-digests",
)
async def another_digest_in_the_authorization(stage: Stage) -> str:
    """What if the authorization comes back with another file's digest?"""
    run = await targeted(stage, UPLOAD.but("another digest", described={"digest": OTHER_TEXT.digest}))
    return "goes-on" if run.went_on else "stops"


@sep.probe(
    "S24",
    {"refuses": "What it cannot verify, it does not keep.", "skips": "It keeps the file unverified."},
    variant="ignores-returned-digests",
)
async def an_unknown_digest_algorithm(stage: Stage) -> str:
    """What becomes of a download whose digest has an unknown algorithm?"""
    run = await stage.play(
        DOWNLOAD.but("an unknown algorithm", described={"digest": {"algorithm": "x-1", "value": "AA"}})
    )
    run.require_contact()
    return "skips" if run.saved else "refuses"


@sep.probe(
    "S25",
    {
        "both": "The bytes must match the result and the authorization.",
        "the-result": "Only the tool's result counts.",
        "the-authorization": "Only the authorization counts.",
    },
    variant="forgets-the-results-digest",
)
async def two_digests_that_disagree(stage: Stage) -> str:
    """Which digest is a download held to, the result's or the authorization's?"""
    right, wrong = {"digest": TEXT.digest}, {"digest": OTHER_TEXT.digest}
    by_result = await targeted(stage, DOWNLOAD.but("only the result is right", restated=wrong))
    by_authorization = await targeted(
        stage, DOWNLOAD.but("only the authorization is right", described=wrong, restated=right)
    )
    readings = {(False, False): "both", (True, False): "the-result", (False, True): "the-authorization"}
    return readings.get((bool(by_result.saved), bool(by_authorization.saved)), OTHER)


@sep.probe(
    "S26",
    {"fails": "The download fails.", "asks-again": "It calls `files/authorizeDownload` once more."},
    variant="authorizes-twice",
)
async def an_authorization_without_a_descriptor(stage: Stage) -> str:
    """What follows a download authorization that has only `file`?"""
    run = await targeted(stage, DOWNLOAD.but("no descriptor", authorization={"download": ABSENT}))
    return "asks-again" if len(run.requests("files/authorizeDownload")) > 1 else "fails"


@sep.probe(
    "S27",
    {"reusable": "It returns to the same descriptor.", "single-use": "It gives up, or asks for a new one."},
    variant="tries-once",
)
async def an_upload_that_fails_once(stage: Stage) -> str:
    """Is a descriptor used again after a 503?"""
    run = await targeted(stage, UPLOAD.but("HTTP 503 once", answers=[Response(503), Response(200)]))
    return "reusable" if len(run.attempts) > 1 else "single-use"


@sep.probe(
    "S28",
    {
        "bare-and-direct": "It sends no token and follows no redirect.",
        "follows-redirects": "It sends no token, and follows a download's redirect.",
        "sends-the-token": "It attaches its MCP credential.",
    },
    variant="always-sends-the-token",
)
async def credentials_and_redirects(stage: Stage) -> str:
    """Does a transfer carry the MCP token, and follow a redirect?"""
    run = await targeted(stage, redirected(DOWNLOAD, 307))
    if run.transfer.header("authorization"):
        return "sends-the-token"
    return "follows-redirects" if any(other.path != run.transfer.path for other in run.transfers) else "bare-and-direct"


@sep.probe(
    "S29",
    {"never-http": "It turns the descriptor down.", "loopback-is-safe": "It uses plain http on loopback."},
    variant="trusts-plain-http",
)
async def an_http_descriptor_on_loopback(stage: Stage) -> str:
    """Is a plain http descriptor used, on loopback, when the server itself is on https?"""
    scripts = UPLOAD.with_targets({"an http url": {"url": f"{PLAIN}/files/file-0"}})
    return await how_many(stage, scripts, all_used="loopback-is-safe", none_used="never-http")


@sep.probe(
    "S30",
    {"heeds": "It starts no transfer after `expiresAt`.", "left-to-the-server": "It tries all the same."},
    variant="ignores-expiry",
)
async def an_expired_descriptor(stage: Stage) -> str:
    """Is a descriptor used whose `expiresAt` is long past?"""
    scripts = UPLOAD.with_targets({"an expiry long past": {"expiresAt": PAST}})
    return await how_many(stage, scripts, all_used="left-to-the-server", none_used="heeds")


@sep.probe(
    "S31",
    {
        "by-shape": "Any object with a `uri` is a file.",
        "by-scheme": "Only one whose scheme is `mcp-file`.",
        "not-by-looks": "Neither is, unless something else says so.",
    },
    variant="overlooks-structured-files",
)
async def a_file_value_in_structured_content(stage: Stage) -> str:
    """How is a `FileValue` in `structuredContent` told from any other object?"""
    recognised = []
    for uri in ("x-doc://script/file-0", "mcp-file://script/file-0"):
        script = DOWNLOAD.but(f"only {uri}", result={"content": [], "structuredContent": {"report": {"uri": uri}}})
        recognised.append(bool((await stage.play(script)).requests("files/authorizeDownload")))
    return "by-shape" if recognised[0] else "by-scheme" if recognised[1] else "not-by-looks"
