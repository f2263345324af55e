"""Times `wick get` and `diff` on a day of a busy Django service, beside the server's flame graph.

From the tests folder, as root: /usr/bin/python3 -m bench.busy_day URL FOLDER

The server must take a day-old backlog at full speed: start it with
-validation.reject-older-than=48h -distributor.ingestion-rate-limit-mb=1000
-distributor.ingestion-burst-size-mb=1000. FOLDER keeps the recording and says what was pushed, so
a second run only measures.
"""

import argparse
import concurrent.futures
import json
import os
import pathlib
import statistics
import struct
import subprocess
import time

from bench.recordings import recording
from contract import wire
from contract.client import CPU, PUSH, QUERIER, Pyroscope, unique_service
from program import BUILD, Wick

WINDOW = 15
HALF_DAY = 12 * 3600


def push(server, service, start, pprof):
    request = wire.PushRequest()
    series = request.series.add()
    for name, value in {"__name__": "process_cpu", "service_name": service}.items():
        series.labels.add(name=name, value=value)
    # Messages that follow each other are read as one.
    stamp = wire.Profile(time_nanos=start * 10**9).SerializeToString()
    series.samples.add(raw_profile=pprof + stamp)
    answer = server.post(PUSH, request.SerializeToString(), {"Content-Type": "application/proto"})
    assert answer.status == 200, answer.body


def fill(server, folder, cores):
    """Each window is drawn afresh from the recording. Returns the service and its first second."""
    recorded = recording(folder, "django", rate=9973, seconds=240)
    service, first = unique_service("django"), int(time.time()) - 2 * HALF_DAY
    starts = range(first, first + 2 * HALF_DAY, WINDOW)
    tool = [BUILD / "tests/bin/resample_profile", recorded, folder / "day.pprof"]
    sizes = [str(len(starts)), str(round(cores * 19 * WINDOW))]
    with subprocess.Popen(tool + sizes, stdout=subprocess.PIPE) as windows:
        with concurrent.futures.ThreadPoolExecutor(16) as pool:
            pushes = []
            for start in starts:
                (size,) = struct.unpack("<I", windows.stdout.read(4))
                pushes.append(pool.submit(push, server, service, start, windows.stdout.read(size)))
                if len(pushes) > 32:
                    pushes.pop(0).result()
            for each in pushes:
                each.result()
    assert windows.returncode == 0
    return service, first


def time_graphs(server, service, ranges):
    """The server's own flame graphs, all asked for at once."""

    def ask(bounds):
        request = {"profileTypeID": CPU, "labelSelector": f'{{service_name="{service}"}}'}
        body = json.dumps({**request, "start": bounds[0] * 1000, "end": bounds[1] * 1000 - 1})
        headers = {"Content-Type": "application/json"}
        assert server.post(QUERIER + "SelectMergeStacktraces", body.encode(), headers).status == 200

    began = time.monotonic()
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(ask, ranges))
    return time.monotonic() - began


def time_wick(cli, *arguments):
    """Seconds, peak MiB and the answer."""
    began = time.monotonic()
    command = [cli.binary, *map(str, arguments), "--json"]
    process = subprocess.Popen(command, env=cli.env, stdout=subprocess.PIPE)
    text = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, text
    return time.monotonic() - began, usage.ru_maxrss / 1024, json.loads(text)["data"]


def worst_error(rows, truth):
    keys = "self_percent", "total_percent"
    return [max(abs(row[key] - truth[row["name"]][key]) for row in rows) for key in keys]


def as_whole_day(change):
    """The two halves of the day weigh the same."""
    return {
        "name": change["name"],
        "self_percent": (change["base_percent"] + change["new_percent"]) / 2,
        "total_percent": (change["base_total_percent"] + change["new_total_percent"]) / 2,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--cores", type=float, default=10)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    server, folder = Pyroscope(options.url), options.folder
    folder.mkdir(exist_ok=True)
    if not (folder / "pushed.json").exists():
        (folder / "pushed.json").write_text(json.dumps(fill(server, folder, options.cores)))
    service, first = json.loads((folder / "pushed.json").read_text())
    noon, end = first + HALF_DAY, first + 2 * HALF_DAY

    cli = Wick(folder)
    rows = cli.data("--file", "day.pprof", "--top", 10_000, "--max-nodes", 1)["top"]
    truth = {row["name"]: row for row in rows}
    source = [service, "--server", server.url, "--top", 50, "--to", end]
    cases = {
        "get": (["get", *source, "--from", first], [(first, end)]),
        "get --locations": (["get", *source, "--from", first, "--locations"], [(first, end)]),
        "diff": (["diff", *source, "--from", noon], [(first, noon), (noon, end)]),
    }
    print("| Query | Flame graph | Wick | Ratio | Peak | Worst self | Worst total |")
    for name, (arguments, ranges) in cases.items() if options.runs else ():
        runs = [
            (time_graphs(server, service, ranges), *time_wick(cli, *arguments))
            for _ in range(options.runs)
        ]
        theirs, ours, peak = (statistics.median(run[at] for run in runs) for at in range(3))
        data = runs[-1][3]
        own, total = worst_error(data.get("top") or list(map(as_whole_day, data["changes"])), truth)
        print(
            f"| `{name}` | {theirs:.1f} s | {ours:.1f} s | {ours / theirs:.2f} | {peak:.0f} MiB "
            f"| {own:.3f} | {total:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
