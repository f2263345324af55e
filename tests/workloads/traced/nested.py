"""Spans within spans, in a thread of a pool and in tasks: nested.py SECONDS"""

import asyncio
import contextvars
import sys
import threading
import time

from exported import SECRET, spin, tracer

# Enough to give the trie of variables several levels.
OTHERS = [contextvars.ContextVar(str(number)) for number in range(40)]


def in_root():
    spin(4)


def in_child():
    # Enough for a collection, which changes the order of objects.
    rows = [[number] for number in range(3000)]
    spin(4)
    return rows


def outside():
    spin(4)


async def request():
    with tracer.start_as_current_span("GET /größe", attributes={"card": SECRET}):
        await asyncio.sleep(0)
        in_root()
        with tracer.start_as_current_span("order"), tracer.start_as_current_span("price €"):
            await asyncio.sleep(0)
            in_child()
    outside()


async def serve(end):
    while time.monotonic() < end:
        await asyncio.gather(request(), request())
        for each in OTHERS:
            each.set(1)


thread = threading.Thread(
    target=lambda: asyncio.run(serve(time.monotonic() + float(sys.argv[1]))),
    name="pricing-worker-of-the-shop-7",
)
thread.start()
thread.join()
