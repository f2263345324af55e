"""Measures `wick get --file` against `go tool pprof`, and `wick serve` with a stalled server.

From the tests folder: /usr/bin/python3 -m bench.queries
"""

import argparse
import concurrent.futures
import os
import pathlib
import random
import re
import statistics
import subprocess
import tempfile
import time

from api import serving
from contract.gateway import Gateway
from program import Wick


def make_profile(cli, stacks):
    """Distinct stacks of 11 to 41 frames, over one function for every ten stacks."""
    chooser = random.Random(stacks)
    names = [f"module{i % 50}::function_{i}" for i in range(stacks // 10)]
    lines = (
        ";".join(["app", *chooser.choices(names, k=chooser.randint(10, 40))]) + " 3\n"
        for _ in range(stacks)
    )
    path = cli.directory / f"{stacks}.pb.gz"
    cli.run("get", "--file", cli.file("stacks.folded", "".join(lines)), "-o", path)
    return path


def cost(command, runs):
    """Medians of wall and CPU seconds."""
    measured = []
    for _ in range(runs):
        start, before = time.monotonic(), os.times()
        subprocess.run(command, check=True, capture_output=True)
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        measured.append((time.monotonic() - start, cpu))
    return [statistics.median(column) for column in zip(*measured)]


def measure_files(cli, runs):
    small, large = (make_profile(cli, stacks) for stacks in (20_000, 200_000))
    wick = [cli.binary, "get", "--config", "", "--file"]
    subprocess.run(["go", "tool", "pprof", "-h"], capture_output=True)  # Go may build it first
    costs = {
        "wick, 20,000 stacks": cost([*wick, small], 3 * runs),
        "wick, 200,000 stacks": cost([*wick, large], 3 * runs),
        "go tool pprof -top, 200,000 stacks": cost(["go", "tool", "pprof", "-top", large], runs),
    }
    for name, (wall, cpu) in costs.items():
        print(f"{name}: {wall:.3f} s, {cpu:.2f} s of CPU")
    (few, _), (many, _), (tool, _) = costs.values()
    print(
        f"wick takes {many / tool:.1%} of pprof's time; ten times the input, {many / few:.1f} times"
    )


def resident_mib(process, field):
    status = pathlib.Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def measure_stall(cli, seconds, clients=50):
    def keep_asking(api):
        statuses = []
        while time.monotonic() < end:
            statuses.append(api.request("/api/v1/profile?service=api&time_range=7d").status)
        return statuses

    with Gateway(None) as stalled, concurrent.futures.ThreadPoolExecutor(clients) as pool:
        stalled.rule = stalled.hang
        with serving(cli, "--server", stalled.url) as api:
            resident, waits = [resident_mib(api.process, "VmRSS")], []
            end = time.monotonic() + seconds
            asking = [pool.submit(keep_asking, api) for _ in range(clients)]
            while (start := time.monotonic()) < end:
                assert api.request("/healthz").status == 200
                waits.append(time.monotonic() - start)
                resident.append(resident_mib(api.process, "VmRSS"))
                time.sleep(0.1)
            statuses = [status for each in asking for status in each.result()]
            peak = resident_mib(api.process, "VmHWM")
    print(f"{clients} clients for {seconds} s: {len(statuses)} answers, of {set(statuses)}")
    quarters = ", ".join(f"{resident[(len(resident) - 1) * i // 4]:.1f}" for i in range(5))
    print(f"resident MiB at each quarter: {quarters}; at most {peak:.1f}")
    median, worst = statistics.median(waits) * 1000, max(waits) * 1000
    print(f"/healthz answered {len(waits)} times: median {median:.1f} ms, at most {worst:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cli = Wick(pathlib.Path(folder))
        measure_files(cli, options.runs)
        measure_stall(cli, options.seconds)


if __name__ == "__main__":
    main()
