from tests.spec import transcripts


def test_the_page_shows_what_a_run_does_today():
    page = transcripts.PAGE.read_text(encoding="utf-8")
    assert page == transcripts.render(), "run `python -m tests.spec.transcripts`"
    assert "mcpf1" not in page
