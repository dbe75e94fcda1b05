"""The link dialect, with the SDK's own client and no extension."""

import json
import socket
from contextlib import contextmanager
from urllib.parse import urlsplit

import mcp
import pytest
from mcp.types import ElicitResult

from tests.hosts.support import (
    MODES,
    ORDERS,
    PDF,
    Link,
    answering,
    call,
    curl,
    facts,
    hosted,
    http,
    link_in,
    listing,
    start,
    text_of,
)
from tests.serving import wait_for

HOUR = 3600
ARRIVED = facts(PDF, "file.pdf", "application/pdf")


def put_pdf(url):
    return http.put(url, content=PDF, headers={"Content-Type": "application/pdf"})


@contextmanager
def half_sent(url):
    parts = urlsplit(url)
    with socket.create_connection((parts.hostname, parts.port)) as connection:
        head = f"PUT {parts.path} HTTP/1.1\r\nHost: {parts.netloc}\r\nContent-Length: {len(PDF)}\r\n\r\n"
        connection.sendall(head.encode() + PDF[:100])
        yield


@pytest.mark.parametrize("mode", MODES)
def test_a_stock_client_is_shown_the_variant(server, mode):
    variant = listing(server, mode=mode)["take_pdf_by_link"]
    assert variant.input_schema["properties"]["report"]["type"] == "string"
    assert "application/pdf, up to 50000 bytes" in variant.input_schema["properties"]["report"]["description"]
    assert not variant.input_schema["required"]
    assert variant.output_schema is None


@pytest.mark.parametrize("mode", MODES)
def test_the_text_and_its_curl_line_are_enough(server, report, mode):
    link = Link.ask(server, "take_pdf", mode=mode)
    ran = link.run_curl(report)
    file = {"uri": link.handle, "name": report.name, "mimeType": "application/pdf", "size": len(PDF)}
    assert (ran.returncode, json.loads(ran.stdout)) == (0, {"status": "completed", "file": file})
    assert link.finish(mode=mode).structured_content == facts(PDF, report.name, "application/pdf")


def test_the_curl_line_fails_aloud(server, report):
    report.write_bytes(b"no PDF")
    ran = Link.ask(server, "take_pdf").run_curl(report)
    assert ran.returncode != 0
    assert "send application/pdf" in json.loads(ran.stdout)["message"]


def test_an_older_client_with_url_elicitation_gets_the_text(server):
    person = answering("accept")
    Link.ask(server, mode="legacy", elicitation_callback=person)
    assert not person.shown


def test_the_handle_is_an_ordinary_file_uri(server):
    link = Link.ask(server)
    put_pdf(link.url)
    assert call(server, "take", {"file": link.handle}, mode="legacy").structured_content == ARRIVED


def test_each_file_has_its_own_link_and_an_uploaded_one_is_not_asked_for_again(server):
    first, second = call(server, "take_two_by_link").structured_content["uploads"]
    http.put(first["url"], content=b"a", params={"name": "a.txt"})
    [again] = call(server, "take_two_by_link", {"first": first["handle"]}).structured_content["uploads"]
    assert (first["argument"], second["argument"], again["argument"]) == ("first", "second", "second")
    http.put(again["url"], content=b"b", params={"name": "b.txt"})
    result = call(server, "take_two_by_link", {"first": first["handle"], "second": again["handle"]})
    assert result.structured_content == {"names": ["a.txt", "b.txt"]}


@pytest.mark.parametrize("value", ["/home/me/a.pdf", "https://example.com/a.pdf", "JVBERi0=", {"path": "a"}, 5])
def test_a_confused_model_is_told_what_to_give(server, value):
    result = call(server, "take_by_link", {"file": value})
    assert result.is_error
    assert 'give the word "upload"' in text_of(result)


def test_bad_arguments_get_no_link(server):
    result = call(server, "take_by_link", {"note": 5})
    assert result.is_error
    assert "note" in text_of(result)
    assert "http://" not in text_of(result)


def test_url_elicitation_runs_the_tool_on_the_retry(server, report):
    person = answering("accept", lambda url: curl("-F", f'file=@"{report}"', url))
    result = call(server, "take_pdf_by_link", elicitation_callback=person)
    assert result.structured_content == facts(PDF, report.name, "application/pdf")
    assert len(person.shown) == 1


def test_the_retry_waits_for_a_slow_person_and_never_mints_a_second_link(tmp_path):
    person, rounds = answering("accept"), []

    async def count_rounds(ctx, call_next):
        if ctx.method == "tools/call":
            rounds.append(ctx)
            if len(rounds) == 4:  # the first call and two retries have gone by in vain
                put_pdf(person.shown[0])
        return await call_next(ctx)

    with hosted(tmp_path, link_wait=0.05) as url:
        result = call(url, "take_by_link", elicitation_callback=person, middleware=[count_rounds])
    assert (result.structured_content, len(person.shown), len(rounds)) == (ARRIVED, 1, 4)


def test_one_retry_is_held_until_the_file_is_there(server):
    person = answering("accept")
    client = mcp.Client(server, elicitation_callback=person, input_required_max_rounds=1)
    waiting = start(client, lambda each: each.call_tool("take_by_link", {}))
    [url] = wait_for(lambda: person.shown)
    with half_sent(url):
        wait_for(lambda: http.get(url, headers={"Accept": "application/json"}).json()["status"] == "receiving")
    assert not waiting.done()
    put_pdf(url)
    assert waiting.result().structured_content == ARRIVED


def test_a_retry_without_an_answer_gets_the_same_link_and_a_finished_one_cannot_run_again(server):
    async def by_hand(client):
        def round_(**more):
            return client.session.call_tool("take_by_link", {}, allow_input_required=True, **more)

        first = await round_()
        second = await round_(request_state=first.request_state)
        assert second.input_requests == first.input_requests
        put_pdf(first.input_requests["file"].params.url)
        retry = {"request_state": second.request_state, "input_responses": {"file": ElicitResult(action="accept")}}
        return await round_(**retry), await round_(**retry)

    done, again = start(mcp.Client(server, elicitation_callback=answering("accept")), by_hand).result()
    assert done.structured_content == ARRIVED
    assert again.meta["mcp-files/error"]["reason"] == "requestStateConsumed"


@pytest.mark.parametrize(("action", "word"), [("decline", "declined"), ("cancel", "cancelled")])
def test_a_no_ends_the_call_and_the_link(server, action, word):
    person = answering(action)
    result = call(server, "take_by_link", elicitation_callback=person)
    assert (result.is_error, text_of(result)) == (True, f"the user {word} the upload. The tool did not run.")
    assert put_pdf(person.shown[0]).status_code == 410


def test_a_link_that_runs_out_ends_the_call(server, pass_time):
    result = call(server, "take_by_link", elicitation_callback=answering("accept", lambda url: pass_time(HOUR)))
    assert result.is_error
    assert "the link expired before a file was uploaded" in text_of(result)


def test_every_status_can_be_learned_at_the_link_and_by_the_handle(server, pass_time):
    link = Link.ask(server, "take_pdf")

    def status():
        by_handle = link.finish()
        assert by_handle.meta["mcp-files/error"]["status"] == link.status()["status"]
        return link.status()["status"], text_of(by_handle)

    assert status()[0] == "waiting"
    with half_sent(link.url):
        wait_for(lambda: link.status()["status"] == "receiving")
        assert "still arriving" in status()[1]
    wait_for(lambda: link.status()["status"] == "failed")
    assert "the connection closed" in link.status()["message"]
    assert "the connection closed" in status()[1]
    put_pdf(link.url)
    assert link.status()["status"] == "completed"
    assert link.finish().structured_content == ARRIVED
    pass_time(2 * HOUR)
    assert status()[0] == "expired"


def test_a_link_takes_one_file(server):
    link = Link.ask(server)
    assert put_pdf(link.url).status_code == 200
    assert put_pdf(link.url).status_code == 200  # the first answer may have been lost
    other = http.put(link.url, content=b"other")
    assert (other.status_code, other.json()["reason"]) == (409, "alreadyUsed")
    assert link.finish().structured_content == ARRIVED


def test_an_altered_or_expired_link_takes_none(server, pass_time):
    link = Link.ask(server)
    assert put_pdf(link.url[:-3]).status_code == 404
    pass_time(HOUR)
    assert put_pdf(link.url).status_code == 410


BIG = PDF * 500
HARMLESS = {
    "a visit": (200, "GET", {}),
    "a preview's HEAD": (200, "HEAD", {}),
    "a preview's range": (200, "GET", {"headers": {"Range": "bytes=0-99", "User-Agent": "Slackbot"}}),
    "another method": (405, "OPTIONS", {}),
    "a URL-encoded form": (400, "POST", {"data": {"file": "a.pdf"}}),
    "a bare POST": (400, "POST", {"content": PDF}),
    "a form with no file": (400, "POST", {"files": {"note": (None, "hello")}}),
    "two files": (400, "POST", {"files": [("file", ("a.pdf", PDF)), ("other", ("b.pdf", PDF))]}),
    "another type": (415, "POST", {"files": {"file": ("a.png", PDF, "image/png")}}),
    "a renamed file": (415, "POST", {"files": {"file": ("a.pdf", ORDERS, "application/pdf")}}),
    "an empty file": (415, "PUT", {"content": b""}),
    "too much": (413, "PUT", {"content": BIG}),
    "too much in a form": (413, "POST", {"files": {"file": ("a.pdf", BIG[:50_001])}}),
    "too much in chunks": (413, "PUT", {"content": [PDF] * 500}),
    "a compressed body": (415, "PUT", {"content": PDF, "headers": {"Content-Encoding": "gzip"}}),
    "a part of the file": (400, "PUT", {"content": PDF, "headers": {"Content-Range": "bytes 0-1032/2000"}}),
}


@pytest.mark.parametrize(("status", "method", "request_"), HARMLESS.values(), ids=HARMLESS)
def test_the_link_still_works_after(server, status, method, request_):
    link = Link.ask(server, "take_pdf")
    assert http.request(method, link.url, **request_).status_code == status
    assert put_pdf(link.url).status_code == 200
    assert link.finish().structured_content == ARRIVED


def test_the_limit_itself_is_allowed(server):
    assert http.post(Link.ask(server, "take_pdf").url, files={"file": ("a.pdf", BIG[:50_000])}).status_code == 200


def test_curl_hears_why_while_it_is_still_sending(server, report):
    report.write_bytes(PDF * 20_000)
    assert json.loads(Link.ask(server, "take_pdf").run_curl(report).stdout)["maxSize"] == 50_000


@pytest.mark.parametrize("mode", MODES)
def test_a_returned_file_is_a_short_lived_attachment(server, mode, pass_time):
    result = call(server, "export_by_link", mode=mode)
    url = link_in(result)
    assert result.structured_content["files"][0]["url"] == url
    assert http.head(url).headers["content-length"] == str(len(ORDERS))
    assert http.put(url, content=b"other").status_code == 405
    response = http.get(url)
    assert (response.content, response.headers["content-type"]) == (ORDERS, "text/csv")
    assert response.headers["content-disposition"] == "attachment; filename*=utf-8''Bestell%C3%BCbersicht.csv"
    pass_time(HOUR)
    assert http.get(url).status_code == 410


@pytest.mark.parametrize("mode", MODES)
def test_the_tool_itself_gives_no_link_but_names_the_variant(server, mode):
    text = text_of(call(server, "export", mode=mode))
    assert "call export_by_link" in text
    assert "http" not in text
