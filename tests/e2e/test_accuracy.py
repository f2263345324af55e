"""Shares and totals against what is known to be true."""

import pathlib
import subprocess
import sys

import pytest

from e2e.builds import toolchains
from e2e.rig import RATE, is_whole, profile_of, record, running, wick

# Runs a command and writes the CPU time that the kernel charged to it and its descendants.
ACCOUNT = """
import os, sys
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
usage = os.wait4(child, 0)[2]
print(usage.ru_utime + usage.ru_stime, file=open(sys.argv[1], "w"))
"""


def record_and_account(tmp_path, *command):
    """The command's profile and its CPU seconds."""
    accountant = tmp_path / "accountant"
    accountant.symlink_to(sys.executable)
    profile = record("--", accountant, "-S", "-c", ACCOUNT, tmp_path / "seconds", *command)
    seconds = float(pathlib.Path(tmp_path, "seconds").read_text())
    return profile.where(lambda stack: stack[0] != "accountant"), seconds


def test_a_70_30_split_in_c(build):
    profile = profile_of(build.native("split.c"), seconds=4)
    print(f"\nC: {profile.share('heavy'):.1%} and {profile.share('light'):.1%}")
    assert profile.share("heavy") == pytest.approx(0.7, abs=0.03)
    assert profile.share("light") == pytest.approx(0.3, abs=0.03)


def test_a_70_30_split_in_go(build):
    profile = profile_of(build.go(toolchains("go")[0], "go"), "split", seconds=4)
    profile = profile.through("main.main")
    print(f"\nGo: {profile.share('main.heavy'):.1%} and {profile.share('main.light'):.1%}")
    assert profile.share("main.heavy") == pytest.approx(0.7, abs=0.03)


def test_work_that_keeps_time_with_the_rate_is_seen_at_every_point(build):
    """Timers in step with it would give all or nothing. They slide through it once in 2.6 s, so
    over 6 s the share is off by at most 0.2 * 0.8 * 2.6 / 6 = 0.07, wherever they begin."""
    with running(build.native("metronome.c"), 2000) as process:
        profile = record("--pid", process.pid, "--duration", "6s", rate=500)
    assert profile.share("on_beat") == pytest.approx(0.2, abs=0.1), profile


def test_a_start_is_whole_even_if_the_recorder_falls_behind(build):
    """Until it has built the tables, every sample waits in the ring buffer with its stack."""
    job = build.job("early", "-DSTACK_BYTES=12000")
    profile = record("--", "sh", "-c", f"kill -STOP $PPID; {job} 150; kill -CONT $PPID")
    profile.of("early").require(0.98, "main", "run", "early")


def test_total_cpu_matches_the_kernels_accounting(build, tmp_path):
    job = build.job("steady")
    profile, seconds = record_and_account(tmp_path, "sh", "-c", f"{job} 2000 & {job} 2000; wait")
    print(f"\nsampled {profile.total / RATE:.3f} s of {seconds:.3f} s")
    assert profile.total / RATE == pytest.approx(seconds, rel=0.03)


def test_a_loop_of_20_ms_processes_is_whole_and_named(build, tmp_path):
    loop = f"for i in $(seq 150); do {build.job('brief')} 20; done"
    profile, seconds = record_and_account(tmp_path, "sh", "-c", loop)
    named = profile.where(lambda stack: not any("+0x" in name for name in stack))
    kept = named.where(is_whole).total / RATE
    print(f"\n{kept / seconds:.1%} of {seconds:.2f} s is under whole, named stacks")
    assert kept >= 0.9 * seconds
    assert profile.through("_start", "...", "main", "run", "brief").total / RATE >= 0.9 * 150 * 0.02


def test_go_tool_pprof_opens_a_recording(build, tmp_path):
    output = tmp_path / "out.pb.gz"
    done = wick("record", "--rate", RATE, "-o", output, "--", build.job("shown", "-g"), 300)
    assert done.returncode == 0, done.stderr
    command = ["/usr/bin/go", "tool", "pprof", "-top", "-cum", "-lines", output]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Type: cpu" in table and "job.c:" in table and " shown " in table
