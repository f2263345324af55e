"""What is sampled, and what is left alone."""

import contextlib
import pathlib

import pytest

from e2e.rig import NEW_NAMESPACE, WICK, Profile, cgroup_mounts, in_cgroup
from e2e.rig import record, running, wait_for, wick


@pytest.fixture
def outsider(build):
    with running(build.job("outsider"), 600000) as process:
        yield process


def names(profile):
    return {stack[0] for stack in profile.stacks}


def test_a_pid_covers_descendants_old_new_and_orphaned(build, outsider, tmp_path):
    old, new, orphan = (build.job(name) for name in ("old", "new", "orphan"))
    script = f"{old} 600000 & touch ready; while :; do ({orphan} 50 &); {new} 50; done"
    with running("sh", "-c", script, cwd=tmp_path) as shell:
        wait_for((tmp_path / "ready").exists, "the shell")
        seen = names(record("--pid", shell.pid, "--duration", "1s"))
    assert {"old", "new", "orphan"} <= seen <= {"old", "new", "orphan", "sh", "touch"}


def test_recording_a_pid_ends_with_its_last_descendant(build):
    script = f"sleep 1.5; {build.job('survivor')} 300 &"
    with running("sh", "-c", script) as shell:
        assert record("--pid", shell.pid).of("survivor").total > 200


def test_a_pid_that_leaves_the_scope_is_not_followed_to_its_next_owner(build, tmp_path):
    script = f"""
        sh -c 'while [ ! -e go ]; do sleep 0.05; done
               echo 499 > /proc/sys/kernel/ns_last_pid; {build.job("member")} 100
               touch reuse; while [ ! -e end ]; do sleep 0.3; done' &
        {WICK} record --rate 997 -o out.folded --pid $! 2> log &
        until grep -qs recording log; do sleep 0.05; done; sleep 0.3; touch go
        until [ -e reuse ]; do sleep 0.05; done
        echo 499 > /proc/sys/kernel/ns_last_pid; {build.job("stranger")} 200
        touch end; wait
    """
    with running(*NEW_NAMESPACE, "sh", "-c", script, cwd=tmp_path) as namespace:
        assert namespace.wait(60) == 0
    seen = names(Profile.parse((tmp_path / "out.folded").read_text()))
    assert "member" in seen and "stranger" not in seen


@pytest.mark.parametrize("mount", cgroup_mounts())
def test_a_cgroup_covers_those_below_it(build, cgroup, outsider, mount):
    with contextlib.ExitStack() as stack:
        for name, path in ("top", ["in"]), ("nested", ["in", "deeper"]), ("sibling", ["out"]):
            group = cgroup(mount, *path)
            process = stack.enter_context(running(*in_cgroup(group, build.job(name), 600000)))
            comm = pathlib.Path(f"/proc/{process.pid}/comm")
            wait_for(lambda: comm.read_text().strip() == name, name)
        seen = names(record("--cgroup", cgroup(mount, "in"), "--duration", "700ms"))
    assert seen == {"top", "nested"}


def test_unscoped_means_wicks_own_pid_namespace_and_those_below(build, outsider, tmp_path):
    script = f"""
        {build.job("neighbour")} 600000 &
        unshare --pid --fork {build.job("nested")} 600000 &
        {WICK} record --rate 997 --duration 1s -o out.folded
    """
    # The same pids as in Wick's namespace, in one beside it.
    with running(*NEW_NAMESPACE, "sh", "-c", f"{build.job('cousin')} 600000; :"):
        with running(*NEW_NAMESPACE, "sh", "-c", script, cwd=tmp_path) as namespace:
            assert namespace.wait(60) == 0
    profile = Profile.parse((tmp_path / "out.folded").read_text())
    assert not names(profile) & {"outsider", "cousin"}
    for name in ("neighbour", "nested"):
        profile.of(name).require(0.97, "main", "run", name)


@pytest.mark.parametrize(
    "scope, complaint",
    [
        (["--pid", 4194303], "no process 4194303"),
        (["--pid", "0"], "not a process id"),
        (["--pid", ""], "not a process id"),
        (["--cgroup", "/no/such/group"], "not a cgroup"),
        (["--cgroup", ""], "not a cgroup"),
        (["--pid", 1, "--", "true"], "only one of"),
        (["--", "/no/such/command"], "cannot run /no/such/command"),
        (["--"], "command"),
    ],
)
def test_a_bad_scope_is_an_error_and_never_the_whole_host(scope, complaint):
    done = wick("record", "--duration", "100ms", *scope, prefix=NEW_NAMESPACE)
    assert done.returncode == 2 and complaint in done.stderr
