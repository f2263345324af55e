"""Stores a day of a busy host in history, and times queries of it beside an earlier release.

From the tests folder, as root: /usr/bin/python3 -m bench.history_day FOLDER [--release WICK]

FOLDER keeps the recordings and the two histories, so a second run only measures. `--release` is the
path of a `wick` that reads format 1. It is given the same samples, and must give the same answers.
"""

import argparse
import contextlib
import json
import os
import pathlib
import re
import statistics
import subprocess
import time
import urllib.parse

from api import serving
from bench.recordings import PROGRAMS, recording
from program import BUILD, Wick
from releases import differences

DAY = 24 * 3600
# One short of a day, which leaves as many files unmerged as there can be.
WINDOWS = DAY // 15 - 1


def fill(state, end, version, recordings, options):
    """Returns what storing the day cost."""
    done = state.with_suffix(".json")
    if not done.exists():
        sizes = [end, WINDOWS, options.cores, options.services, version]
        command = [BUILD / "tests/bin/fill_day", state, *map(str, sizes), *recordings]
        done.write_bytes(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return json.loads(done.read_text())


def mebibytes(state):
    return sum(path.stat().st_blocks * 512 for path in state.glob("history/*")) / 2**20


def queries(service, end):
    """Each is the command's words, the API's route, and the parameters of both."""
    day = {"from": end - DAY, "to": end}
    of_service = {"service": service, **day}
    return {
        "get": (["get"], "profile", of_service),
        "get --locations": (["get"], "profile", {**of_service, "locations": "true"}),
        "get --focus": (["get"], "profile", {**of_service, "focus": "[Pp]arse|[Rr]esolve"}),
        "get, 15 minutes": (
            ["get"],
            "profile",
            {**of_service, "from": end - 4000, "to": end - 3100},
        ),
        "get, all services": (["get"], "profile", day),
        "diff": (["diff"], "diff", {**of_service, "from": end - DAY // 2}),
        "services": (["services"], "services", day),
        "timeline": (["get", "--timeline"], "timeline", of_service),
        "diff --last-deploy": (["diff"], "diff", {**of_service, "last_deploy": "true"}),
    }


def by_command(cli, words, parameters, as_json):
    """Seconds, peak MiB and the answer, or None for a failure."""
    flags = [
        f"--{key.replace('_', '-')}={value}"
        for key, value in parameters.items()
        if key != "service"
    ]
    service = [parameters["service"]] if "service" in parameters else []
    command = [cli.binary, *words, *service, *flags, *(["--json"] if as_json else [])]
    began = time.monotonic()
    process = subprocess.Popen(
        command, env=cli.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    text = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    return time.monotonic() - began, usage.ru_maxrss / 1024, text if status == 0 else None


def by_http(cli, route, parameters):
    with serving(cli) as api:
        path = f"/api/v1/{route}?{urllib.parse.urlencode(parameters)}"
        began = time.monotonic()
        answer = api.request(path, headers={"Authorization": f"Bearer {api.token}"})
        seconds = time.monotonic() - began
        status = pathlib.Path(f"/proc/{api.process.pid}/status").read_text()
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
    return seconds, peak, answer.body if answer.status == 200 else None


def median_of(runs, measure):
    taken = [measure() for _ in range(runs)]
    seconds, peak = (statistics.median(run[at] for run in taken) for at in range(2))
    return seconds, peak, taken[-1][2]


def cell(seconds, peak, answer):
    return f"{seconds:.2f} s, {peak:.0f} MiB" + ("" if answer else ", failed")


def compare(ours, theirs):
    if not ours or not theirs:
        return "-"
    return ", ".join(sorted(differences(json.loads(ours), json.loads(theirs)))) or "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--release", type=pathlib.Path)
    parser.add_argument(
        "--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS), help="the busiest first"
    )
    parser.add_argument("--seconds", type=int, default=60, help="of each recording")
    parser.add_argument("--cores", type=float, default=4)
    parser.add_argument("--services", type=int, default=30)
    parser.add_argument("--service", default="service-1")
    parser.add_argument("--queries", nargs="*", choices=queries("", 0))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(exist_ok=True)
    recordings = [recording(folder, name, 9973, options.seconds) for name in options.programs]
    with contextlib.suppress(FileExistsError), open(folder / "end", "x") as file:
        file.write(str(int(time.time()) // 15 * 15))
    end = int((folder / "end").read_text())

    cli, release = Wick(folder), Wick(folder)
    cost = fill(cli.state, end, 2, recordings, options)
    first = min(int(path.stem.split("_")[1]) for path in cli.state.glob("history/*_*")) // 10**9
    print(f"Format 2: {mebibytes(cli.state):.0f} MiB for {(end - first) / 3600:.1f} hours")
    print(
        *(f"{name}: {1000 * value / WINDOWS:.1f} ms a window" for name, value in cost.items()),
        sep="\n",
    )
    if options.release:
        release.binary, release.state = options.release, folder / "format1"
        release.env["WICK_STATE_DIR"] = str(release.state)
        fill(release.state, end, 1, recordings, options)
        print(f"Format 1: {mebibytes(release.state):.0f} MiB")

    print("| Query | Text | JSON | HTTP | The release, JSON | Differences |")
    for name, (words, route, given) in queries(options.service, end).items():
        if options.queries is not None and name not in options.queries:
            continue
        ours = [
            median_of(options.runs, lambda: by_command(cli, words, given, False)),
            median_of(options.runs, lambda: by_command(cli, words, given, True)),
            median_of(options.runs, lambda: by_http(cli, route, given)),
        ]
        cells = [f"`{name}`", *(cell(*each) for each in ours)]
        if options.release:
            theirs = by_command(release, words, given, True)
            cells += [cell(*theirs), compare(ours[1][2], theirs[2])]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
