"""Runs the agent beside processes for a long time, and prints its cost as it goes."""

import pathlib
import re
import signal
import tempfile
import time

from e2e.rig import WICK, Profile, running, wick


def describe(pid):
    status = pathlib.Path(f"/proc/{pid}/status").read_text()
    resident = int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024
    tasks = pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat")
    seconds = sum(int(task.read_text().split()[0]) for task in tasks) / 1e9
    return f"{resident:.1f} MiB resident, {seconds:.2f} s of CPU so far"


def soak(pids, seconds, rate):
    """Gives all that the agent kept."""
    scope = [f"--pid={pid}" for pid in pids]
    with tempfile.TemporaryDirectory() as folder:
        state = ["--state-dir", f"{folder}/state"]
        with running(WICK, "agent", *state, "--rate", rate, *scope) as agent:
            for step in range(1, 11):
                time.sleep(seconds / 10)
                print(f"{step * seconds / 10:5.0f} s: {describe(agent.pid)}", flush=True)
            agent.send_signal(signal.SIGTERM)
            agent.wait()
        output = pathlib.Path(folder, "out.folded")
        wick("get", *state, "--time-range", "24h", "-o", output, check=True)
        return Profile.parse(output.read_text())
