"""History keeps the moment at which each sample was taken."""

import json
import subprocess

from e2e.rig import BUILD, wick

# It tells when each function ran. The first is there so that Wick has met Python by the others.
PROGRAM = """
import json, time
def burn():
    end = time.process_time() + 0.3
    while time.process_time() < end: pass
def first(): burn()
def second(): burn()
def third(): burn()
spans = {}
for step in first, second, third:
    began = time.time_ns()
    step()
    spans[step.__name__] = began, time.time_ns()
    time.sleep(0.1)
print(json.dumps(spans))
"""
MILLISECOND = 10**6


def test_each_sample_lies_within_the_call_that_it_is_of(tmp_path):
    flags = ["--config=", "--state-dir", tmp_path, "--rate=199", "--interval=500ms"]
    spans = json.loads(wick("agent", *flags, "--", "/usr/bin/python3", "-c", PROGRAM).stdout)
    listed = subprocess.check_output([BUILD / "tests/bin/list_timings", tmp_path], text=True)
    timings = [line.split(" ", 2) for line in listed.splitlines()]

    answer = json.loads(wick("get", *flags[:3], "--to=now", "--json").stdout)
    assert sum(int(value) for _, value, _ in timings) == answer["data"]["metadata"]["total"]
    for name in "second", "third":
        began, ended = spans[name]
        times = {int(time) for time, _, stack in timings if f";{name} (" in stack}
        assert len(times) >= 30
        assert began - 3 * MILLISECOND <= min(times) and max(times) <= ended + 3 * MILLISECOND
