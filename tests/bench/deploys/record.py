"""Deploys a case under a real agent, and keeps its history and what was measured beside it."""

import collections
import contextlib
import hashlib
import json
import operator
import os
import pathlib
import shutil
import subprocess
import time

from bench.deploys.languages import LANGUAGES, install, own_functions, sources_of, with_timers
from bench.deploys.load import Load, requests, shop_data
from e2e.agents import Agent
from e2e.rig import cgroup_mounts, in_cgroup, running, wait_for
from e2e.services import free_port, wait_for_port

SERVICE = "shop"
SECONDS = 6  # of each side
TIMED_SECONDS = 2
WINDOW_MS = 500
SAMPLE_RATE = 997
REQUEST_RATE = 220  # about a third of a core


@contextlib.contextmanager
def new_cgroup():
    (mount,) = (path for path in cgroup_mounts() if os.path.exists(f"{path}/cgroup.controllers"))
    path = pathlib.Path(mount, f"wick-deploys-{os.getpid()}")
    path.mkdir()
    try:
        yield path
    finally:
        wait_for(lambda: not (path / "cgroup.procs").read_text(), f"{path} to empty")
        path.rmdir()


def cpu_seconds(cgroup):
    counters = dict(line.split() for line in (cgroup / "cpu.stat").read_text().splitlines())
    return int(counters["usage_usec"]) / 1e6


def measure(cgroup, load, seconds):
    before = time.monotonic(), cpu_seconds(cgroup), load.answered
    time.sleep(seconds)
    after = time.monotonic(), cpu_seconds(cgroup), load.answered
    elapsed, cpu, answered = map(operator.sub, after, before)
    return {
        "requests": answered,
        "rate": answered / elapsed,
        "cores": cpu / elapsed,
        "cpu_ms_per_request": 1000 * cpu / answered,
    }


@contextlib.contextmanager
def warmed_up(folder, case, side, sources, seed, cgroup, connections, output):
    """Builds and starts the service on one core, and gives the load once it has warmed up."""
    language, root, port = LANGUAGES[case.language], folder / "srv", free_port()
    home, command = install(case.language, sources, side, root)
    data = root / "data.json"
    data.write_text(json.dumps(shop_data(language.size)))
    load = Load(port, requests(seed, language.size, side.mix or language.mix))
    command = in_cgroup(cgroup, "taskset", "-c", max(os.sched_getaffinity(0)), *command)
    options = {"cwd": home, "env": {"PATH": os.defpath, "PORT": str(port), "SHOP_DATA": data}}
    with open(root / "log", "w") as log, running(*command, stdout=output, stderr=log, **options):
        wait_for_port(port)
        with load.running(connections):
            wait_for(lambda: load.answered, f"an answer: see {log.name}")
            # By CPU time, so that a busy machine does not leave the compiling unfinished.
            warm = cpu_seconds(cgroup) + language.warm_up
            wait_for(lambda: cpu_seconds(cgroup) > warm, f"the warm-up: see {log.name}")
            if side.traffic:
                load.pace(side.traffic * REQUEST_RATE)
            time.sleep(0.2)
            yield load


def profile_side(folder, case, side, seed, cgroup):
    sources = sources_of(case.language, side)
    with warmed_up(folder, case, side, sources, seed, cgroup, 4, subprocess.DEVNULL) as load:
        start = int(time.time() * 1000)
        measured = measure(cgroup, load, SECONDS)
        time.sleep(1.2 * WINDOW_MS / 1000)  # The last window that starts in the range ends later.
    return {
        "from": start,
        "to": start + SECONDS * 1000,
        "asked_rate": side.traffic and side.traffic * REQUEST_RATE,
        **measured,
        "functions": own_functions(case.language, sources),
    }


def time_side(folder, case, side):
    """Runs a build that has timers, and is not profiled, at the usual rate."""
    side = side._replace(traffic=1)
    language = LANGUAGES[case.language]
    sources = with_timers(case.language, sources_of(case.language, side))
    key = hashlib.sha256(repr((sources, side.mix or language.mix, language.size)).encode())
    kept = folder / f"srv/cache/{key.hexdigest()}.json"
    if not kept.exists():
        path = folder / "srv/times"
        with new_cgroup() as cgroup, open(path, "w") as output:
            with warmed_up(folder, case, side, sources, "timed", cgroup, 1, output) as load:
                start = path.stat().st_size
                measured = measure(cgroup, load, TIMED_SECONDS)
                end = path.stat().st_size
        times = collections.Counter()
        for line in path.read_text()[start:end].splitlines()[1:-1]:
            nanoseconds, name = line.split()
            times[name] += int(nanoseconds) / 1e6 / measured["requests"]
        kept.write_text(json.dumps({**measured, "ms_per_request": dict(times.most_common())}))
    return json.loads(kept.read_text())


def record(folder, case, wick):
    home = folder / case.name
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    sides = {"base": case.base, "new": case.new}
    base, new = (sources_of(case.language, side) for side in sides.values())
    unknown = set(case.culprits) - set(own_functions(case.language, new))
    assert not unknown, f"{case.name} has no function {unknown}"
    results = {"service": SERVICE, "culprits": case.culprits, "code_changed": base != new}
    with new_cgroup() as cgroup:
        settings = {"service": SERVICE, "interval": f"{WINDOW_MS}ms", "rate": SAMPLE_RATE}
        agent = Agent(home, cgroup=cgroup, **settings)
        agent.binary = wick
        with agent.running():
            for name, side in sides.items():
                results[name] = profile_side(folder, case, side, f"{case.name} {name}", cgroup)
            agent.stop()
    results["base"]["timed"] = time_side(folder, case, case.base)
    if case.culprits:
        results["new"]["timed"] = time_side(folder, case, case.new)
    (home / "case.json").write_text(json.dumps(results, indent=1))
