"""A file that is rewritten in place is a new file. One whose ctime moves otherwise is not."""

import os
import shutil
import subprocess

import pytest

from e2e.agents import Agent
from e2e.outages import finish
from e2e.rig import Profile, record, running, wick
from e2e.test_mounts import arrived

MOUNTS = {
    "plain": "true",
    "overlay": "mkdir lower upper work; cp -p ../old lower/app;"
    " mount -t overlay overlay -o lowerdir=lower,upperdir=upper,workdir=work disk",
    # Its times are in whole seconds. The first write comes just after one has begun.
    "coarse": "mkfs.ext4 -q -I128 image 16M >/dev/null 2>&1; mount -o loop image disk;"
    " until date +%N | grep -q ^0; do sleep 0.02; done",
}


@pytest.fixture
def folder(build, tmp_path):
    """Beside it are two builds of one size and time, which differ in names and in unwind rules."""
    for name, stack_bytes in (("old", 200), ("new", 400)):
        shutil.copy(build.job(name, f"-DSTACK_BYTES={stack_bytes}"), tmp_path / name)
        os.truncate(tmp_path / name, 1 << 16)
        os.utime(tmp_path / name, (9, 9))
    (tmp_path / "run/disk").mkdir(parents=True)
    return tmp_path / "run"


def on_disk(mount, script):
    return ["unshare", "--mount", "sh", "-ec", f"{MOUNTS[mount]}; cd disk; {script}"]


def versions(server):
    def is_of_app(upload):
        return any(stack[0][0] == "app" for stack, _ in upload.samples)

    return {each.labels["version"] for each in server.stored() if is_of_app(each)}


@pytest.mark.parametrize("mount", MOUNTS)
def test_new_contents_lend_no_name_to_the_old_samples(folder, mount):
    script = "for job in old new; do cp -p ../../$job app; ./app 200; done"
    # On the coarse disk every walk is late, and the kernel hands over 200 in a burst.
    profile = record("--", *on_disk(mount, script), cwd=folder, rate=299).of("app")
    profile.require(0.95)
    assert profile.share("main", "run", "new") == pytest.approx(0.5, abs=0.1), profile


@pytest.mark.parametrize("mount", ["plain", "overlay"])
@pytest.mark.parametrize(
    "change, last", [("cp -p ../../new app", "new"), ("chmod 700 app; ln app link", "old")]
)
def test_names_tables_and_version_follow_the_contents(folder, server, mount, change, last):
    script = f"cp -p ../../old app; read go; ./app 400; echo; read go; {change}; ./app 400; echo"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with running(*on_disk(mount, script + "; read go"), cwd=folder, **pipes) as shell:
        agent = Agent(folder, pid=shell.pid, server=server.url)
        with agent.running():
            for _ in range(2):
                shell.stdin.write(b"\n")
                shell.stdout.readline()
                agent.counts("windows", 3)
            finish(agent)
    profile = arrived(server, "app")
    profile.require(0.95, "_start", "...", "main", "run")
    assert profile.share(last) == pytest.approx(0.5 if last == "new" else 1, abs=0.15), profile
    assert len(versions(server)) == len({"old", last})


@pytest.mark.parametrize("mount", ["plain", "overlay"])
@pytest.mark.parametrize("change", ["chmod 700 app", "ln app link", "mv app moved", "rm app"])
def test_a_new_ctime_alone_costs_no_name(folder, mount, change):
    """It changes while the program runs, and the frames are named after that has ended."""
    script = f"test -e app || cp -p ../../old app; ./app 300 & sleep 0.1; {change}; wait"
    profile = record("--", *on_disk(mount, script), cwd=folder).of("app")
    profile.require(0.95, "_start", "...", "main", "run", "old")


def test_status_counts_the_addresses_that_a_rewrite_left_unnamed(folder):
    script = "read go; for job in old new old new; do cp -p ../../$job app; ./app 50; done; read go"
    with running(*on_disk("plain", script), cwd=folder, stdin=subprocess.PIPE, bufsize=0) as shell:
        agent = Agent(folder, pid=shell.pid, interval="1s", rate=997)
        with agent.running():
            assert agent.status()["counters"]["degraded_addresses"] == 0
            shell.stdin.write(b"\n")
            agent.status_when(lambda status: status["counters"]["degraded_addresses"], "the count")
            assert "not named in full" in wick("status", "--state-dir", agent.state).stdout


def test_a_new_ctime_puts_no_second_set_of_probes_on_malloc(build, tmp_path):
    program = shutil.copy(build.native("family.c", "-static"), tmp_path)
    touch = f"while chmod 755 {program}; do sleep 0.05; done"
    with running(program, "leak") as leaker, running("sh", "-c", touch):
        scope = ("--pid", leaker.pid, "--duration", "1s", "-o", tmp_path / "out.folded")
        done = wick("record", "--type", "alloc", "--log-level", "debug", *scope)
    assert done.stderr.count("probes are in process") == 1, done.stderr
    Profile.parse((tmp_path / "out.folded").read_text()).require(0.9, "main", "leak")
