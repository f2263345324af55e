"""How fast a backlog of many services reaches a real server, while new windows go on:

    PYTHONPATH=tests /usr/bin/python3 tests/bench/catch_up.py URL [--minutes 50]

The backlog is generated: a few busy services and a long tail, each with stacks of its own, 20 to 60
frames deep. It goes through the agent's delivery code with its real waits. The server keeps the
services, which are named bench-..., and its totals are checked against what was generated.
"""

import argparse
import pathlib
import random
import socket
import tempfile
import time
from typing import Any

from contract.client import Pyroscope, unique_service
from contract.pusher import PERIOD, Pusher, profile

WINDOW_SECONDS = 15
SAMPLES_PER_CORE = 19 * WINDOW_SECONDS
LEAST_SPEED = 20
WORDS = "order cart price stock user token cache queue batch index route query store event".split()


def service_profile(name: str, samples: int, pick: random.Random) -> Any:
    def function() -> tuple[str, str, int]:
        package, kind, verb, noun = (pick.choice(WORDS) for _ in range(4))
        return (
            f"com.shop.{package}.{kind.title()}Service.{verb}{noun.title()}",
            f"{kind.title()}Service.java",
            pick.randrange(900),
        )

    # Stacks share a trunk, and branch towards their leaves.
    known = [tuple(function() for _ in range(pick.randrange(20, 50)))]
    stacks: dict[Any, int] = {}
    for _ in range(samples):
        parent = pick.choice(known)
        kept = parent[: max(15, len(parent) - pick.randrange(12))][:50]
        known.append(kept + tuple(function() for _ in range(pick.randrange(5, 11))))
        stacks[known[-1]] = stacks.get(known[-1], 0) + PERIOD
    return profile(name, stacks, instance="bench", unit=f"{name}.service", version="0f3a9c1d")


def upload_cpu_seconds(pusher: Pusher) -> float:
    tasks = pathlib.Path(f"/proc/{pusher.process.pid}/task").iterdir()
    (task,) = [task for task in tasks if (task / "comm").read_text() == "wick-upload\n"]
    return int((task / "schedstat").read_text().split()[0]) / 1e9


def fill(state: str, profiles: list[Any], start: float, windows: int) -> None:
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        pusher = Pusher({"state_dir": state, "url": f"http://127.0.0.1:{closed.getsockname()[1]}"})
        pusher.submit(*profiles, start=start, copies=windows)
        pusher.stats(finish=0)
        pusher.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--services", type=int, default=300)
    parser.add_argument("--cores", type=float, default=4, help="busy ones, shared among them")
    parser.add_argument("--minutes", type=int, default=50)
    given = parser.parse_args()

    pick, stem = random.Random(1), unique_service("bench")
    shares = [1 / rank for rank in range(1, given.services + 1)]
    scale = given.cores * SAMPLES_PER_CORE / sum(shares)
    counts = {f"{stem}-{i}": max(1, round(share * scale)) for i, share in enumerate(shares)}
    profiles = [service_profile(name, count, pick) for name, count in counts.items()]
    backlog = given.minutes * 60 // WINDOW_SECONDS

    with tempfile.TemporaryDirectory() as state:
        fill(state, profiles, time.time() - (backlog + 1) * WINDOW_SECONDS, backlog)
        stored = sum(path.stat().st_size for path in pathlib.Path(state).glob("history/*"))
        pusher = Pusher({"state_dir": state, "url": given.url, "real_waits": True})
        try:
            began, live = time.monotonic(), 0
            while (stats := pusher.stats())["pending"] > 0:
                assert not stats["outage"], pusher.log
                if time.monotonic() - began > (live + 1) * WINDOW_SECONDS:
                    pusher.submit(*profiles, start=time.time() - WINDOW_SECONDS)
                    live += 1
                time.sleep(0.1)
            seconds, cpu = time.monotonic() - began, upload_cpu_seconds(pusher)
        finally:
            pusher.kill()

    speed = backlog * WINDOW_SECONDS / seconds
    samples, kib = sum(counts.values()), stored / backlog / 1024
    print(f"a window has {given.services} services, {samples} samples and {kib:.0f} KiB of history")
    print(f"{backlog} windows and {live} new ones in {seconds:.1f} s: {speed:.1f} times real time")
    print(f"{1000 * cpu / (backlog + live):.1f} ms of the uploader's CPU a window")
    print(f"{stats['failed']} pushes failed and were retried")
    assert (stats["parked"], stats["refused"]) == (0, 0), stats["problem"]
    server = Pyroscope(given.url)
    for name, count in counts.items():
        assert sum(server.stacks(name).values()) == count * PERIOD * (backlog + live), name
    print("every service's total on the server is exact")
    assert speed >= LEAST_SPEED


if __name__ == "__main__":
    main()
