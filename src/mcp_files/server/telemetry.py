"""Spans and counters. They carry sizes, reasons and dialects: never a name, an id, a token or an exception's text."""

from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import metrics, trace

from mcp_files.protocol.errors import Refusal

_tracer = trace.get_tracer("mcp_files")
_meter = metrics.get_meter("mcp_files")

transfers = _meter.create_counter("mcp_files.transfers", description="Requests to a transfer endpoint, by outcome")
uploads_in_flight = _meter.create_up_down_counter("mcp_files.uploads", description="Uploads being received")
staged_bytes = _meter.create_counter("mcp_files.staged", unit="By", description="Bytes staged through the server")
refusals = _meter.create_counter("mcp_files.refusals", description="Calls refused, by dialect and reason")
swept = _meter.create_counter("mcp_files.swept", description="Blobs and containers discarded after their expiry")


@contextmanager
def transfer(kind: str) -> Iterator[None]:
    outcome = "interrupted"
    name = f"mcp_files.{kind}"
    with _tracer.start_as_current_span(name, record_exception=False, set_status_on_exception=False) as span:
        try:
            yield
            outcome = "completed"
        except Refusal as refusal:
            outcome = refusal.reason.value
            span.set_status(trace.StatusCode.ERROR, outcome)
            raise
        finally:
            span.set_attribute("mcp_files.outcome", outcome)
            transfers.add(1, {"kind": kind, "outcome": outcome})
