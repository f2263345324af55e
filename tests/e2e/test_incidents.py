"""A host's bad half minute, read back by request and by moment, in a terminal and on the page."""

import http.client
import json
import os
import time

import pytest

from api import serving
from e2e import traced
from e2e.incidents import PYTHON, Watched, cpu_limit, memory_limit
from e2e.rig import cgroup_mounts, in_cgroup, wick
from web.browser import run_specs

TRACE = "5" * 32


def test_an_incident(tmp_path, cgroup, start, build, cli):
    watched = Watched(tmp_path, cgroup(cgroup_mounts()[0]), interval=None)
    state = ["--config=", "--state-dir", watched.agent.state]

    def named(service, *command, limit=None):
        unit = cgroup(cgroup_mounts()[0], f"{service}.service")
        return in_cgroup(unit, *(in_cgroup(limit, *command) if limit else command))

    def answer(*arguments):
        done = wick(*arguments, *state, "--json")
        assert done.returncode == 0, done.stdout
        return json.loads(done.stdout)["data"]

    with watched.agent.running():
        _, port = traced.serve(
            start, lambda: named("shop", *traced.fastapi()), open(os.devnull, "w")
        )
        with traced.load(port, clients=1, pause=0.02):
            time.sleep(6)
        # Nothing else is served meanwhile, as in a stall of the whole process.
        asked = time.time()
        connection = http.client.HTTPConnection("127.0.0.1", port)
        traced.ask(connection, "/slow", traceparent=f"00-{TRACE}-{'7' * 16}-01")
        start(*named("tally", "sh", "-c", "while :; do :; done", limit=cpu_limit(cgroup, 25_000)))
        start(*named("orders", build.native("mishaps.c", "-pthread"), "fault")).wait()
        start(*named("receipts", *PYTHON, "hoard", limit=memory_limit(cgroup, 800 << 20))).wait()
        time.sleep(2)
        watched.agent.stop()

    groups = answer("get", "shop", "--group-by", "endpoint")["groups"]
    totals = {each["value"]: each["total"] for each in groups}
    assert {"GET /cart", "GET /search", "GET /items/{number}", "GET /slow"} <= totals.keys()
    assert sum(totals.values()) == answer("get", "shop")["metadata"]["total"]
    cart = answer("get", "shop", "--label", "endpoint=GET /cart")
    assert cart["metadata"]["total"] == totals["GET /cart"]
    assert "rank_results" not in json.dumps(cart)
    request = answer("get", "--trace", TRACE)
    assert request["metadata"]["total"] == totals["GET /slow"] == pytest.approx(0.3e9, rel=0.4)

    bursts = answer("get", "shop", "--moments")["bursts"]
    stall = {each["trace_id"]: each for each in bursts}.get(TRACE)
    assert stall, bursts
    assert "compact_sessions" in stall["function"]["name"]
    moment = answer("get", "shop", "--exact", "--from", stall["from"], "--to", stall["to"])
    assert totals["GET /slow"] <= moment["metadata"]["total"] <= 2 * totals["GET /slow"]

    for path in watched.agent.state.rglob("*"):
        assert not path.is_file() or traced.SECRET.encode() not in path.read_bytes()
    with serving(cli, "--state-dir", watched.agent.state) as api:
        api.get("moments", service="shop")
        api.get("profile", service="shop", group_by="thread")
        assert {"crash", "oom_kill", "throttling"} <= {
            each["kind"] for each in api.get("events")["events"]
        }
        world = {
            "folder": str(tmp_path),
            "urls": {"history": f"http://127.0.0.1:{api.port}/"},
            "trace": TRACE,
        }
        run_specs({**world, "stall": asked * 1000}, "incidents.spec.js")
