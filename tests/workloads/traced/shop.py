"""A FastAPI service with stock instrumentation: shop.py PORT"""

import asyncio
import os
import sys
import time

import uvicorn
from exported import SECRET, spin, tracer
from fastapi import FastAPI
from opentelemetry import trace
from opentelemetry.instrumentation.fastapi import FastAPIInstrumentor

app = FastAPI()
SCALE = float(os.environ.get("SEARCH_SCALE", 1))


def total_cart():
    spin(25)


def rank_results():
    spin(15 * SCALE)


def describe_item():
    spin(10)


def compact_sessions():
    spin(300)


@app.get("/cart")
async def cart():
    trace.get_current_span().set_attribute("card", SECRET)
    await asyncio.sleep(0)
    total_cart()


@app.get("/search")
def search():
    with tracer.start_as_current_span("rank"):
        rank_results()


@app.get("/items/{number}")
async def item(number: int):
    describe_item()


@app.get("/slow")
def slow():
    compact_sessions()
    time.sleep(0.7)


FastAPIInstrumentor.instrument_app(app)
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
