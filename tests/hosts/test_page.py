"""The upload page, in Chromium."""

import mcp
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.hosts.support import (
    ORDERS,
    PDF,
    Link,
    answering,
    call,
    facts,
    hosted,
    http,
    link_in,
    program,
    start,
    taking,
)
from tests.serving import wait_for

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"  # noqa: E501
MARKUP = "<script>alert(1)<"
DROP = """names => {
    const dataTransfer = new DataTransfer();
    for (const name of names) dataTransfer.items.add(new File(["%PDF-1.7"], name, {type: "application/pdf"}));
    for (const type of ["dragover", "drop"]) document.body.dispatchEvent(new DragEvent(type, {dataTransfer, bubbles: true}));
}"""  # noqa: E501

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET.split())


@pytest.fixture
def visit(browser):
    """Open a link. No page may raise, break its own policy, open a dialog or load anything else."""
    contexts, complaints = [], []

    def open_page(url, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("dialog", lambda dialog: complaints.append(dialog))
        page.on("console", lambda note: "Content Security Policy" in note.text and complaints.append(note.text))
        page.on("request", lambda request: request.url == url or complaints.append(request.url))
        # Playwright catches file choosers some time after the first listener is added, and a key can outrun that.
        page.on("filechooser", lambda chooser: None)
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not complaints


def upload(page, file):
    page.locator("input").set_input_files(file)
    page.get_by_role("button", name="Upload", exact=True).click()


def made(name, content, mime_type="application/pdf"):
    return {"name": name, "mimeType": mime_type, "buffer": content}


def headed(page, words):
    expect(page.get_by_role("heading")).to_have_text(words)


@pytest.mark.parametrize(("mode", "scripts"), [("auto", True), ("legacy", False)])
def test_a_person_uploads(server, visit, report, mode, scripts):
    link = Link.ask(server, "take_pdf", mode=mode)
    page = visit(link.url, java_script_enabled=scripts)
    assert page.locator("dd").all_inner_texts() == ["Reports", "take_pdf", "report", "PDF", "Up to 50 kB"]
    upload(page, made("a.pdf", ORDERS))
    expect(page.get_by_role("alert")).to_contain_text("not of a type that this tool takes. Choose PDF.")
    upload(page, report)
    headed(page, "File uploaded")
    expect(page.locator(".file")).to_contain_text(report.name)
    assert link.finish(mode=mode).structured_content == facts(PDF, report.name, "application/pdf")
    headed(visit(link.url), "This link was already used")


def test_a_person_uploads_by_keyboard_while_the_call_waits(server, visit, report):
    person = answering("accept")
    waiting = start(mcp.Client(server, elicitation_callback=person), lambda each: each.call_tool("take_by_link", {}))
    page = visit(wait_for(lambda: person.shown)[0])
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Tab")
        page.keyboard.press("Space")
    chooser.value.set_files(report)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    headed(page, "File uploaded")
    expect(page.get_by_role("heading")).to_be_focused()
    assert waiting.result().structured_content == facts(PDF, report.name, "application/pdf")


def test_one_file_can_be_dropped(server, visit):
    link = Link.ask(server, "take_pdf")
    page = visit(link.url)
    page.evaluate(DROP, ["a.pdf", "b.pdf"])
    expect(page.get_by_role("alert")).to_contain_text("takes one file")
    page.evaluate(DROP, ["a.pdf"])
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("button", name="Upload", exact=True).click()
    headed(page, "File uploaded")
    assert link.finish().structured_content["name"] == "a.pdf"


@pytest.mark.parametrize(("scripts", "status"), [(True, "waiting"), (False, "failed")])
def test_a_large_file_is_refused_and_the_script_spares_sending_it(server, visit, scripts, status):
    link = Link.ask(server, "take_pdf")
    page = visit(link.url, java_script_enabled=scripts)
    upload(page, made("a.pdf", PDF * 2000))
    expect(page.get_by_role("alert")).to_contain_text("too large. Choose one of 50 kB or less.")
    assert link.status()["status"] == status


def test_progress_shows_and_the_person_can_cancel(server, visit):
    link = Link.ask(server)
    page = visit(link.url)
    network = page.context.new_cdp_session(page)
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 40_000}
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", slow)
    upload(page, made("a.pdf", PDF * 2000))
    expect(page.get_by_role("progressbar")).not_to_have_attribute("value", "0")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Upload", exact=True)).to_be_focused()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert link.status()["status"] != "completed"


def test_a_lost_connection_is_named_and_the_person_can_try_again(server, visit, report):
    page = visit(Link.ask(server).url)
    page.context.set_offline(True)
    upload(page, report)
    expect(page.get_by_role("alert")).to_contain_text("could not be reached")
    page.context.set_offline(False)
    page.get_by_role("button", name="Upload", exact=True).click()
    headed(page, "File uploaded")


def test_a_refusal_that_the_browser_missed_is_fetched(server, visit):
    link = Link.ask(server, "take_pdf")
    page = visit(link.url)

    def refuse_and_reset(route):
        if route.request.method == "GET":
            return route.continue_()
        http.put(link.url, content=ORDERS)
        return route.abort("connectionreset")

    page.route(link.url, refuse_and_reset)
    upload(page, made("a.pdf", ORDERS))
    expect(page.get_by_role("alert")).to_contain_text("That file was refused")


def test_a_link_can_be_used_or_expire_while_its_page_is_open(server, visit, report, pass_time):
    used, expired = Link.ask(server), Link.ask(server)
    pages = [visit(link.url) for link in (used, expired)]
    http.put(used.url, content=b"first")
    upload(pages[0], report)
    headed(pages[0], "This link was already used")
    pass_time(3600)
    upload(pages[1], report)
    headed(pages[1], "This link has expired")


def test_a_download_link_saves_the_file_or_says_why_not(server, visit, browser, pass_time):
    url = link_in(call(server, "export_by_link"))
    with browser.new_page() as page:
        with page.expect_download() as download:
            page.evaluate("url => { location.href = url }", url)
        assert download.value.path().read_bytes() == ORDERS
    headed(visit(url[:-2]), "This link is not valid")
    pass_time(3600)
    headed(visit(url), "This download has expired")


@pytest.mark.parametrize(
    ("sent", "mime_type", "name"),
    [
        ("Re\u0301sume\u0301 📎.PDF", "application/pdf", "Résumé 📎.PDF"),
        ('a "b"; c=d.pdf', "application/pdf", "a _b_; c=d.pdf"),
        ("no-extension", "application/octet-stream", "no-extension"),
    ],
)
def test_names_arrive_from_chromium(server, visit, sent, mime_type, name):
    link = Link.ask(server, "take_pdf")
    page = visit(link.url)
    upload(page, made(sent, PDF, mime_type))
    headed(page, "File uploaded")
    assert link.finish().structured_content == facts(PDF, name, "application/pdf")


def test_markup_stays_text_and_long_words_fit_a_phone(tmp_path, visit):
    name = MARKUP + "W" * 80
    tools = {name: taking("image/*", ".csv", "text/csv", "application/x-odd", "application/pdf", max_size=2**21)}
    with hosted(tmp_path, name, tools) as url:
        page = visit(Link.ask(url, name).url, viewport={"width": 320, "height": 640})
        shown = [name, name, "Any image, CSV, application/x-odd or PDF", "Up to 2 MiB"]
        assert page.locator("dd").all_inner_texts() == shown
        assert page.title() == f"Upload a file · {name}"
        page.locator("input").set_input_files(made(f"{name}.pdf", PDF))
        expect(page.locator(".chosen b")).to_have_text(f"{name}.pdf")
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        upload(page, made(f"{name}.pdf", PDF))
        expect(page.locator(".file")).to_contain_text("_script_alert(1)_WWW")  # as the tool will have it
        assert page.locator("script").count() == 1


def test_the_page_follows_the_colour_scheme(server, visit):
    url, colours = Link.ask(server).url, "getComputedStyle(document.body).backgroundColor"
    assert visit(url, color_scheme="dark").evaluate(colours) != visit(url, color_scheme="light").evaluate(colours)


def test_the_page_allows_nothing_but_its_own_parts(server):
    headers = http.get(Link.ask(server).url).headers
    policy = dict(directive.split(" ", 1) for directive in headers["content-security-policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
    assert all(policy[kind].startswith("'sha256-") and " " not in policy[kind] for kind in ("script-src", "style-src"))
    assert "no-store" in headers["cache-control"]
