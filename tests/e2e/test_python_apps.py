"""Django and NumPy under load, beside py-spy. They run only when WICK_TEST_RUNTIMES is "all"."""

import collections
import contextlib
import os
import re
import subprocess

import pytest

from e2e import runtimes
from e2e.python_programs import FOLDER, is_python, python_only
from e2e.rig import Profile, record, running
from e2e.services import QUIET, free_port, wait_for_port

__test__ = runtimes.ALL

SECONDS = 10
OPTIONS = {
    "cwd": FOLDER,
    "env": {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "OPENBLAS_NUM_THREADS": "1"},
}


def app(name):
    return runtimes.program("apps-python", name)


@contextlib.contextmanager
def django(*flags):
    port = free_port()
    command = [app("gunicorn"), *(flags or ["--preload"]), "--workers=2"]
    command += [f"--bind=127.0.0.1:{port}", "shop"]
    with running(*command, **OPTIONS, **QUIET) as server:
        wait_for_port(port)
        url = f"http://127.0.0.1:{port}/"
        subprocess.run(["wrk", "-t1", "-c2", "-d3s", url], check=True, **QUIET)
        with running("wrk", "-t1", "-c1", "-d300s", url, **QUIET):
            yield server


def django_on_gevent():
    return django("--worker-class=gevent")


@contextlib.contextmanager
def numpy():
    with running(app("python"), "forecast.py", stdout=subprocess.PIPE, **OPTIONS) as job:
        assert job.stdout.readline() == b"ready\n"
        yield job


def self_shares(profile):
    """By innermost Python function, as py-spy spells it: with no class and no line."""
    shares = collections.Counter()
    for stack, count in profile.stacks.items():
        if found := re.fullmatch(r"(?:\S*\.)?(\S+) \((?:.*/)?(.*?)(?::\d+)?\)", stack[-1]):
            shares[found.groups()] += count / profile.total
    return shares


# py-spy takes a thread that waits for a CPU to be running, which on a busy machine puts a server's
# system calls first. So for Django it counts only the holder of the GIL, and Wick only user time.
@pytest.mark.parametrize(
    "program, only_gil", [(django, True), (django_on_gevent, True), (numpy, False)]
)
def test_frames_are_named_and_agree_with_py_spy(program, only_gil, tmp_path):
    with program() as process:
        profile = record("--pid", process.pid, "--duration", f"{SECONDS}s")
        spy = [app("py-spy"), "record", "--subprocesses", "--format=raw", "--rate=200"]
        spy += [f"--duration={SECONDS}", f"--pid={process.pid}", "-o", tmp_path / "spy"]
        subprocess.run(spy + ["--gil"] * only_gil, check=True, **QUIET)

    frames = collections.Counter()
    for stack, count in profile.stacks.items():
        for frame in filter(is_python, stack):
            frames[frame != "[python]"] += count
    named = frames[True] / frames.total()
    print(f"\n{program.__name__}: {profile.whole_share():.2%} of {profile.total} samples are whole")
    print(f"{named:.2%} of {frames.total()} Python frames are named")
    profile.require(0.98)
    assert named >= 0.98

    profile = profile.where(lambda stack: not (only_gil and stack[-1].endswith("[k]")))
    ours = self_shares(python_only(profile))
    theirs = self_shares(Profile.parse((tmp_path / "spy").read_text()))
    for function in dict(ours.most_common(5) + theirs.most_common(5)):
        print(f"{function}: Wick {ours[function]:.1%}, py-spy {theirs[function]:.1%}")
    for function in dict(ours.most_common(5) + theirs.most_common(5)):
        assert abs(ours[function] - theirs[function]) < 0.05
