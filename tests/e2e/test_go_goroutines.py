"""Goroutines counted by stack, in processes that keep running."""

import subprocess

import pytest
from pytest import approx

from e2e.go_programs import BUILDS, MAIN
from e2e.go_programs import heaviest, leaker, leaking, name_of, own_totals
from e2e.rig import NEW_NAMESPACE, holds, record

LEAK = ["[created by main.strand]", "runtime.goexit", "...", "main.awaitReply"]
LEAK += ["main.mailbox.receive"]


def goroutines_of(program):
    return record("--type", "threads", "--pid", program.pid, "--duration", "20ms")


@pytest.mark.parametrize("way", BUILDS, ids=name_of)
def test_a_leak_is_on_top_and_the_total_is_gos_own(build, way, tmp_path):
    own = tmp_path / "own.pb.gz"
    with leaking(leaker(build, way)) as program:
        program.do("strand=1000", "mixed", "sleep=200", "gc", f"goroutine={own}")
        profile = goroutines_of(program)
    assert holds(heaviest(profile), LEAK) and profile.through(*LEAK).total == 1000, repr(profile)
    assert heaviest(profile)[-1] == LEAK[-1] and profile.whole_share() == 1, repr(profile)
    totals = own_totals(own, "goroutine")
    others = ("main.main", "main.spin", "main.nap", "main.readPipe")
    callbacks = 2 if "-tags=callbacks" in way[1] else 0
    assert profile.total == totals["main.awaitReply"] + sum(map(totals.get, others)) + callbacks
    assert profile.through("runtime.cgocallback", "...", "main.waitInCallback").total == callbacks
    assert profile.through("runtime.cgocall", "...", "main.waitInCallback").total == callbacks / 2
    assert profile.through(*MAIN[:3], "...", "syscall.read").total == 1
    assert profile.through("[created by main.mixed]", "...", "main.nap", "time.Sleep").total == 1
    assert profile.through("main.readPipe", "...", "syscall.read").total == 1
    assert profile.through("[created by main.mixed]", "...", "main.spin").total == 1


def test_a_command_that_ends_leaves_its_last_snapshot(build):
    command = [leaker(build), "strand=300", "sleep=300"]
    profile = record("--type", "threads", "--", *command, stdin=subprocess.DEVNULL)
    assert profile.through(*LEAK).total == 300


def test_many_goroutines_are_counted_and_rare_ones_kept(build):
    with leaking(leaker(build)) as program:
        program.do("strand=100000", "bury=3000", "mixed", "sleep=200")
        profile = goroutines_of(program)
        assert profile.through("main.awaitReply").total == approx(100000, abs=10)
        assert profile.through("main.nap").total == 1
        assert profile.through("[truncated]", "...", "main.descend").total == 1
        program.do("strand=60000")
        assert goroutines_of(program).through(*LEAK).total == approx(160000, rel=0.01)


def test_busy_goroutines_never_get_a_torn_stack(build):
    with leaking(leaker(build)) as program:
        program.do("bounce=200")
        for _ in range(5):
            profile = goroutines_of(program).through("[created by main.bounce]")
            assert profile.total == 400 and profile.whole_share() == 1, repr(profile)
            for side in ("main.left", "main.right"):
                inner = profile.through(f"{side}Inner").total
                assert profile.through(f"{side}Outer", f"{side}Inner").total == inner


def test_a_process_in_a_container(build, tmp_path):
    (tmp_path / "service").write_bytes(leaker(build).read_bytes())
    (tmp_path / "service").chmod(0o755)
    script = f"mount -t tmpfs none /mnt && mv {tmp_path}/service /mnt && exec /mnt/service"
    with leaking(*NEW_NAMESPACE, "sh", "-c", script) as program:
        program.do("strand=40")
        assert goroutines_of(program).of("service").through(*LEAK).total == 40
