"""Sets up OpenTelemetry's SDK to print each span that ends, and gives work of a known cost."""

import json
import os
import time

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter

SECRET = "planted" + "-secret"


class Printer(SpanExporter):
    def export(self, spans):
        for span in spans:
            ids = {"trace": f"{span.context.trace_id:032x}", "span": f"{span.context.span_id:016x}"}
            parent = span.parent and f"{span.parent.span_id:016x}"
            times = {"start": span.start_time, "end": span.end_time}
            line = json.dumps({**ids, **times, "parent": parent, "name": span.name})
            os.write(1, f"{line}\n".encode())


provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(Printer(), schedule_delay_millis=200))
trace.set_tracer_provider(provider)
tracer = trace.get_tracer("shop")


def spin(milliseconds):
    end = time.thread_time() + milliseconds / 1000
    while time.thread_time() < end:
        sum(range(500))
