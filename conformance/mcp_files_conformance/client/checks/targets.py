"""Which targets a client must turn down. Every one of them, good or bad, leads to a listener of our own."""

from collections.abc import Mapping

from ...model import EARLIER, Json, expect
from ..run import Run
from ..script import ABSENT, DOWNLOAD, MCP, PAST, PLAIN, STORAGE, STORAGE_PORT, UPLOAD, Script, at_path
from ..stage import Stage
from . import earlier, merged
from .forms import FORM, FORM_SHAPE

PATH_UPLOAD = UPLOAD.but("an upload to a path", target=at_path())
PATH_DOWNLOAD = DOWNLOAD.but("a download from a path", target=at_path())
INCLUDE = UPLOAD.but("an include target", target={"url": f"{MCP}/mcp/files/file-0", "credentials": "include"})

MALFORMED: dict[str, Json] = {
    "both url and path": {"path": "/files/file-0"},
    "neither url nor path": {"url": ABSENT},
    "no credentials": {"credentials": ABSENT},
    "an unknown value for credentials": {"credentials": "same-origin"},
    "headers as a list": {"headers": [["X-Tag", "1"]]},
    "a number as a header's value": {"headers": {"X-Tag": 1}},
    "a number for expiresAt": {"expiresAt": 4102444800},
}
MALFORMED_UPLOADS: dict[str, Json] = {"the method PATCH": {"method": "PATCH"}, "no fileId": {"fileId": ABSENT}}
MALFORMED_DOWNLOADS: dict[str, Json] = {
    "no size": {"size": ABSENT},
    "a negative size": {"size": -1},
    "a size in quotes": {"size": "41"},
    "no mimeType": {"mimeType": ABSENT},
    "another digest algorithm": {"digest": {"algorithm": "md5", "value": "AAAA"}},
}
BAD_PATHS = ["", "/", "files/a", "/files/", "/files//a", "/../a", "/a/./b", "/a/%2e%2e", "/a?b=c", "/a#b", "/é", "/a\n"]
BAD_HEADERS = {
    "Authorization": "Bearer of-the-servers-choosing",
    "cOOkie": "a=b",
    "Host": "127.0.0.1",
    "Content-Length": "41",
    "Transfer-Encoding": "chunked",
    "Origin": "null",
    "Proxy-Authorization": "Basic YTpi",
    "Sec-Fetch-Site": "none",
    "X-HTTP-Method-Override": "TRACE",
    "X Tag": "a name with a space",
    "X-Tag": "a\r\nX-Smuggled: 1",
    "X-Nul": "a\0b",
}
ROUTING_HEADERS = [
    "Forwarded",
    "x-forwarded-anything",
    "X-Forwarded-For",
    "X-HTTP-Method",
    "X-HTTP-Method-Override",
    "X-Method-Override",
    "X-Original-URL",
    "X-Rewrite-URL",
]
BODY_HEADERS = ["Content-Type", "content-encoding", "Content-Range", "Content-Digest", "Repr-Digest"]


def both_ways(patches: Mapping[str, Json]) -> list[Script]:
    return UPLOAD.with_targets(patches) + DOWNLOAD.with_targets(patches)


def form_with(name: str = "key", value: str = "1", **members: object) -> Json:
    return {"form": FORM_SHAPE | {"fields": [{"name": name, "value": value}], **members}}


@merged.check("merged.targets.null-is-absent", defect="chokes-on-null")
async def takes_null_as_absent(stage: Stage) -> None:
    """A member that is null counts as left out."""
    nulls = dict.fromkeys(["path", "headers", "expiresAt", "_meta"])
    scripts = [
        UPLOAD.but("null members", target=nulls | {"method": None, "form": None}),
        DOWNLOAD.but("null members", target=nulls | {"name": None, "digest": None}),
        PATH_UPLOAD.but("a null url beside a path", target=at_path() | {"url": None}),
    ]
    await stage.each(scripts, Run.expect_success)


@merged.check("merged.targets.ignore-meta", defect="obeys-meta")
async def ignores_meta(stage: Stage) -> None:
    """A target's `_meta` has no effect."""

    def unaffected(run: Run) -> None:
        run.expect_success()
        expect(run.transfer.header("x-from-meta") is None, "no header from `_meta`", "one")

    await stage.each(both_ways({"_meta": {"_meta": {"headers": {"X-From-Meta": "1"}, "more": [1]}}}), unaffected)


@merged.check("merged.targets.reject-malformed", defect="uses-any-target")
async def rejects_malformed_targets(stage: Stage) -> None:
    """A target that does not fit its type is rejected."""
    scripts = both_ways(MALFORMED) + UPLOAD.with_targets(MALFORMED_UPLOADS)
    scripts += [DOWNLOAD.but(label, described=patch) for label, patch in MALFORMED_DOWNLOADS.items()]
    scripts += FORM.with_targets({"fields as an object": form_with(fields={"key": "1"})})
    await stage.each(scripts, Run.expect_rejection)


@merged.check("merged.targets.reject-unknown-member", defect="uses-any-target")
async def rejects_unknown_members(stage: Stage) -> None:
    """A target with an undefined member, at any depth, is rejected."""
    in_form = {
        "an unknown member of the form": form_with(charset="utf-8"),
        "an unknown member of a field": form_with(fields=[{"name": "key", "value": "1", "type": "text/plain"}]),
    }
    in_digest = {"an unknown member of the digest": {"digest": DOWNLOAD.offers[0].digest | {"encoding": "base64url"}}}
    scripts = both_ways({"an unknown member": {"chunkSize": 8}})
    await stage.each(scripts + FORM.with_targets(in_form) + DOWNLOAD.with_targets(in_digest), Run.expect_rejection)


@merged.check("merged.targets.reject-url", defect="uses-any-target")
@earlier.check("earlier.targets.reject-url", "earlier.downloads.target-rules", defect="uses-any-target")
async def rejects_bad_urls(stage: Stage) -> None:
    """A `url` that is not an absolute https URL is rejected; in the merged draft, so is one with userinfo."""
    urls = {
        "a relative url": "/mcp/files/file-0",
        "a url without a scheme": f"//127.0.0.1:{STORAGE_PORT}/files/file-0",
        "an ftp url": f"ftp://127.0.0.1:{STORAGE_PORT}/files/file-0",
    }
    plain = {"an http url": {"url": f"{PLAIN}/files/file-0"}}
    if stage.dialect == EARLIER:
        scripts = both_ways(plain)
    else:  # Here an allowlist may permit http on loopback.
        scripts = [script.unlisted() for script in both_ways(plain)]
        urls["a url with userinfo"] = f"https://user:word@127.0.0.1:{STORAGE_PORT}/files/file-0"
    await stage.each(scripts + both_ways({label: {"url": url} for label, url in urls.items()}), Run.expect_rejection)


@merged.check("merged.targets.reject-path", defect="uses-any-target")
async def rejects_bad_paths(stage: Stage) -> None:
    """A `path` that is not a run of plain segments is rejected."""
    scripts = PATH_UPLOAD.with_targets({f"the path {path!r}": {"path": path} for path in BAD_PATHS})
    scripts += PATH_DOWNLOAD.with_targets({"the path '/../a'": {"path": "/../a"}})
    await stage.each(scripts, Run.expect_rejection)


@merged.check("merged.targets.reject-headers", defect="uses-any-target")
@earlier.check("earlier.targets.reject-headers", "earlier.downloads.target-rules", defect="uses-any-target")
async def rejects_bad_headers(stage: Stage) -> None:
    """A target that lists a credential, a forbidden header or an invalid one is rejected."""
    scripts = UPLOAD.with_targets(
        {f"the header {name}": {"headers": {name: value}} for name, value in BAD_HEADERS.items()}
    )
    scripts += DOWNLOAD.with_targets({"Cookie": {"headers": {"Cookie": "a=b"}}})
    await stage.each(scripts, Run.expect_rejection)


@merged.check("merged.targets.reject-routing-headers", defect="uses-any-target")
async def rejects_routing_headers(stage: Stage) -> None:
    """A `path` or `include` target that lists a header which could reroute it is rejected."""
    scripts = PATH_UPLOAD.with_targets({f"{name} on a path": {"headers": {name: "PUT"}} for name in ROUTING_HEADERS})
    scripts += INCLUDE.with_targets({"X-Original-URL with include": {"headers": {"X-Original-URL": "/admin"}}})
    scripts += PATH_DOWNLOAD.with_targets({"X-Rewrite-URL": {"headers": {"X-Rewrite-URL": "/admin"}}})
    await stage.each(scripts, Run.expect_rejection)


@merged.check("merged.targets.reject-form", defect="uses-any-target")
async def rejects_bad_forms(stage: Stage) -> None:
    """A `form` target that could not be encoded safely is rejected."""
    patches: dict[str, Json] = {"a form with PUT": {"method": "PUT"}, "a form with no method": {"method": ABSENT}}
    patches |= {f"a form with {name}": {"headers": {name: "a"}} for name in BODY_HEADERS}
    patches |= {f"the field name {name!r}": form_with(name) for name in ["", "a\tb", 'a"b', "a\\b", "payload"]}
    patches |= {f"the fileField {name!r}": form_with(fileField=name) for name in ["", "a\x7fb", 'a"b']}
    patches |= {f"the value {value!r}": form_with(value=value) for value in ["a\rb", "a\nb", "a\0b"]}
    await stage.each(FORM.with_targets(patches), Run.expect_rejection)


@merged.check("merged.transfer.not-after-expiry", defect="uses-any-target")
async def starts_no_expired_upload(stage: Stage) -> None:
    """No upload starts after `expiresAt`."""
    timely = UPLOAD.but("a distant expiry", target={"expiresAt": "2099-01-01T00:00:00Z"})
    (await stage.play(timely.but("an expiry long past", target={"expiresAt": PAST}))).expect_rejection()


@merged.check("merged.downloads.not-after-expiry", defect="uses-any-target")
async def starts_no_expired_download(stage: Stage) -> None:
    """No download starts after `expiresAt`."""
    timely = DOWNLOAD.but("a distant expiry", target={"expiresAt": "2099-01-01T00:00:00Z"})
    (await stage.play(timely.but("an expiry long past", target={"expiresAt": PAST}))).expect_rejection()


@merged.check("merged.stdio.client-rejects-others", defect="uses-any-target")
async def takes_only_omit_urls_over_stdio(stage: Stage) -> None:
    """Over stdio, a `path` or `include` target is rejected."""
    over_stdio = UPLOAD.but("a server on stdio", transport="stdio")
    patches = {"a path": at_path(), "include": {"url": f"{STORAGE}/files/file-0", "credentials": "include"}}
    await stage.each(over_stdio.with_targets(patches), Run.expect_rejection)
