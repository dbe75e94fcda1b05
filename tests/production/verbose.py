"""Prints every log record, span and metric of a process. As a program, it is a client that moves a marked file."""

import asyncio
import logging
import sys
import traceback
from pathlib import Path

from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import ConsoleMetricExporter, PeriodicExportingMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from mcp_files import Client, TransferError, TransferPolicy, Upload

MARKER = b"planted-marker-"  # 15 bytes, so that its base64 repeats too


def report_everything():
    logging.basicConfig(level=logging.DEBUG)
    spans = TracerProvider()
    printer = ConsoleSpanExporter(formatter=lambda span: f"SPAN {span.to_json(None)}\n")
    spans.add_span_processor(SimpleSpanProcessor(printer))
    trace.set_tracer_provider(spans)
    exporter = ConsoleMetricExporter(formatter=lambda data: f"METRICS {data.to_json(None)}\n")
    metrics.set_meter_provider(MeterProvider([PeriodicExportingMetricReader(exporter, 200)]))


async def main(url, directory, *dialects):
    policy = TransferPolicy(max_inline_bytes=100, repeat_delay=0.01)
    for dialect in dialects:
        for mode in ["auto", "legacy"] if dialect == "sep-2631" else ["auto"]:
            options = {"dialect": dialect, "mode": mode, "allow": ["127.0.0.1"], "policy": policy}
            async with Client(url, save_to=Path(directory), **options) as client:
                for body in (MARKER * 4, MARKER * 100):
                    result = await client.call_tool("echo", {"file": Upload(body, name="private-name.txt")})
                    assert result.files[0].path.read_bytes() == body
                try:
                    assert (await client.call_tool("forward", {"file": MARKER * 100})).is_error  # its backend is away
                except TransferError:
                    traceback.print_exc()


if __name__ == "__main__":
    report_everything()
    asyncio.run(main(*sys.argv[1:]))
