"""Programs under OpenTelemetry's SDKs, the spans that they export, and what Wick makes of them."""

import contextlib
import functools
import gzip
import http.client
import json
import os
import subprocess
import threading
from typing import NamedTuple

from contract import wire
from e2e import jvm_programs, runtimes
from e2e.builds import WORKLOADS
from e2e.rig import BUILD, RATE, wick
from e2e.services import free_port, wait_for_port

FOLDER = WORKLOADS / "traced"
SECRET = "planted-secret"
PATHS = ("/cart", "/search", "/items/7")
COSTS = {"total_cart": 50, "rank_results": 30, "describe_item": 20}


class Moment(NamedTuple):
    stack: str
    labels: dict
    time: int
    value: int


def moments_in(path):
    profile = wire.Profile.FromString(gzip.decompress(path.read_bytes()))
    texts = [each.decode() for each in profile.string_table]
    names = {each.id: texts[each.name] for each in profile.function}
    frames = {
        each.id: ";".join(names[line.function_id] for line in each.line)
        for each in profile.location
    }
    moments = []
    for sample in profile.sample:
        stack = ";".join(frames[each] for each in sample.location_id)
        labels = {texts[each.key]: texts[each.str] for each in sample.label}
        time = profile.time_nanos
        for step, value in zip(sample.timing[::4], sample.timing[2::4]):
            time += step * 1_000_000
            moments.append(Moment(stack, labels, time, value))
    return moments


def record(folder, *arguments, rate=RATE, **options):
    """The recording's moments, and how its command ended."""
    done = wick("record", "--rate", rate, "-o", folder / "out.pb.gz", *arguments, **options)
    assert done.returncode == 0, done.stderr
    assert SECRET.encode() not in gzip.decompress((folder / "out.pb.gz").read_bytes())
    return moments_in(folder / "out.pb.gz"), done


def spans_in(text):
    """By id, from lines of ours or of OTLP's JSON."""
    spans = {}
    for line in text.splitlines(keepends=True):
        found = json.loads(line) if line.startswith("{") and line.endswith("\n") else {}
        if "span" in found:
            spans[found["span"]] = found
        for resource in found.get("resourceSpans", []):
            for each in (span for scope in resource["scopeSpans"] for span in scope["spans"]):
                spans[each["spanId"]] = {
                    "trace": each["traceId"],
                    "parent": each.get("parentSpanId"),
                    "name": each["name"],
                    "start": int(each["startTimeUnixNano"]),
                    "end": int(each["endTimeUnixNano"]),
                }
    return spans


def root_of(spans, span_id):
    parent = spans[span_id].get("parent")
    return root_of(spans, parent) if parent in spans else span_id


def wrong_labels(moments, spans):
    """The moments whose labels the exported spans contradict."""
    # A moment is rounded down, and an SDK's clock is its own.
    margin = 5_000_000

    def is_right(moment):
        labels = moment.labels
        if "span_id" not in labels:
            return "endpoint" not in labels and "span_name" not in labels
        span, root = spans[labels["span_id"]], root_of(spans, labels["span_id"])
        # A server's span is named for its method until its route is known.
        names = [(labels.get("span_name"), span), (labels.get("endpoint"), spans[root])]
        return (
            span["trace"] == labels["trace_id"]
            and span["start"] - margin <= moment.time <= span["end"] + margin
            and labels.get("root_span_id", root) == root
            and all(ours in (None, "GET", theirs["name"]) for ours, theirs in names)
        )

    return [each for each in moments if not is_right(each)]


def share(moments, function, **labels):
    """Of the moments in that function, those with all of these labels. None is an absent one."""
    inside = [each for each in moments if function in each.stack]
    assert len(inside) >= 30, f"only {len(inside)} samples in {function}"
    return sum(all(each.labels.get(k) == v for k, v in labels.items()) for each in inside) / len(
        inside
    )


def python_path(name):
    return next(runtimes.home(name).glob("lib/python3.*/site-packages"))


def environment(sdk="traced"):
    modules = runtimes.home("traced") / "lib/node_modules"
    paths = {"PYTHONPATH": str(python_path(sdk)), "NODE_PATH": str(modules)}
    return {**os.environ, **paths, "PYTHONDONTWRITEBYTECODE": "1"}


@functools.cache
def class_path():
    jars = (runtimes.home("traced") / "jars").glob("*.jar")
    path = ":".join(str(each) for each in [BUILD / "traced", *jars] if "javaagent" not in each.name)
    javac = [jvm_programs.home("traced") / "bin/javac", "-encoding", "UTF-8", "--release", "8"]
    sources = FOLDER.glob("*.java")
    subprocess.run(
        [*javac, "-Xlint:-options", "-cp", path, "-d", BUILD / "traced", *sources], check=True
    )
    return path


def fastapi():
    return [runtimes.program("traced", "python"), FOLDER / "shop.py"]


def express():
    return [runtimes.program("traced", "node"), FOLDER / "shop.js"]


def jetty():
    (agent,) = (runtimes.home("traced") / "jars").glob("*javaagent*")
    settings = ["traces.exporter=experimental-otlp/stdout", "bsp.schedule.delay=200"]
    settings += ["metrics.exporter=none", "logs.exporter=none"]
    flags = [f"-javaagent:{agent}", "-Xmx256m", *(f"-Dotel.{each}" for each in settings)]
    return [jvm_programs.home("traced") / "bin/java", *flags, "-cp", class_path(), "Shop"]


SERVICES = [fastapi, express, jetty]


def serve(start, service, output, **variables):
    port = free_port()
    server = start(*service(), port, stdout=output, env={**environment(), **variables})
    wait_for_port(port)
    return server, port


def ask(connection, path, **headers):
    connection.request("GET", path, headers={"baggage": f"card={SECRET}", **headers})
    reply = connection.getresponse()
    reply.read()
    assert reply.status == 200


@contextlib.contextmanager
def load(port, clients=4, pause=0):
    """Each client asks for the three paths in turn."""
    is_over = threading.Event()

    def client(number):
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        ) as connection:
            while not is_over.wait(pause):
                number += 1
                ask(connection, PATHS[number % len(PATHS)])

    threads = [threading.Thread(target=client, args=[each]) for each in range(clients)]
    for each in threads:
        each.start()
    try:
        yield
    finally:
        is_over.set()
        for each in threads:
            each.join()
