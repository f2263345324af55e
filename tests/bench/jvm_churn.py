"""Runs the agent beside a JVM that generates and unloads code without end.

Prints the agent's memory as it goes, then checks every name that it kept. From the tests folder,
as root: /usr/bin/python3 -m bench.jvm_churn
"""

import argparse
import pathlib
import re
import signal
import sys
import tempfile
import time

from e2e.jvm_programs import JDKS, churn_verdicts, java, ready
from e2e.rig import WICK, Profile, running, wick


def describe(pid):
    status = pathlib.Path(f"/proc/{pid}/status").read_text()
    resident = int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024
    tasks = pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat")
    seconds = sum(int(task.read_text().split()[0]) for task in tasks) / 1e9
    return f"{resident:.1f} MiB resident, {seconds:.2f} s of CPU so far"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", default=JDKS[-1])
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--rate", type=int, default=499)
    parser.add_argument("--pause", type=int, default=5, help="milliseconds between classes")
    options = parser.parse_args()

    workload = java(options.jdk, f"-Dpause={options.pause}", "com.shop.Churn")
    with tempfile.TemporaryDirectory() as folder, ready(*workload) as jvm:
        state = ["--state-dir", f"{folder}/state"]
        with running(WICK, "agent", *state, "--rate", options.rate, "--pid", jvm.pid) as agent:
            for step in range(1, 11):
                time.sleep(options.seconds / 10)
                print(f"{step * options.seconds / 10:5.0f} s: {describe(agent.pid)}", flush=True)
            agent.send_signal(signal.SIGTERM)
            agent.wait()
        output = pathlib.Path(folder, "out.folded")
        wick("get", *state, "--time-range", "24h", "-o", output, check=True)
        profile = Profile.parse(output.read_text())
    verdicts, copies = churn_verdicts(profile)
    print(f"{profile.total} samples, {profile.whole_share():.2%} whole, in {len(copies)} classes")
    print(", ".join(f"{verdicts[each]} {each}" for each in ("right", "unnamed", "wrong")))
    sys.exit(verdicts["wrong"] > 0 or verdicts["right"] == 0)


if __name__ == "__main__":
    main()
