"""Judgements for the texts that ask for a refusal or for TLS without saying exactly how."""

from ..http import Response
from ..model import CouldNotTest, expect
from ..wire import INTERNAL_ERROR, METHOD_NOT_FOUND
from .reply import Reply
from .subject import Server
from .targets import is_loopback, origin


def is_refusal(answer: Reply | Response) -> bool:
    """A fault of the server's own, or a request to come back later, is no refusal."""
    if isinstance(answer, Response):
        return 400 <= answer.status < 500 and answer.status not in (408, 429)
    is_too_large = answer.http is not None and answer.http.status == 413
    is_error = bool(answer.error) and answer.code not in (INTERNAL_ERROR, METHOD_NOT_FOUND)
    return answer.is_tool_error or is_error or is_too_large


def expect_refused(answer: Reply | Response, what: str) -> None:
    expect(is_refusal(answer), f"{what} to be refused{' with 4xx' if isinstance(answer, Response) else ''}", answer)


def expect_answer(reply: Reply, expected: str) -> None:
    """For a rule on what a reply must not hold. A crash holds nothing, and so shows nothing."""
    expect(reply.result_type or reply.error, expected, reply)
    if reply.code == INTERNAL_ERROR:
        raise CouldNotTest(f"the server failed where it should have given {expected}: {reply}")


def expect_https(server: Server, url: str) -> None:
    scheme, host, _ = origin(url)
    if scheme == "http" and is_loopback(host) and not server.setup.url.startswith("https:"):
        raise CouldNotTest("transfers use plain HTTP on loopback, which may be for development only: serve over TLS")
    expect(scheme == "https", "an https URL", f"the scheme {scheme or 'missing'}")
