"""Whole stacks through Go and across its stack switches."""

import pytest

from e2e.builds import toolchains
from e2e.rig import profile_of, record, running, wait_for_cpu

pytestmark = pytest.mark.parametrize("go", toolchains("go"))

STRIPPED = "-ldflags=-s -w"
MAIN = ("runtime.goexit", "runtime.main", "main.main")


@pytest.mark.parametrize("flags", [(), (STRIPPED,), (STRIPPED, "-buildmode=pie")])
def test_names_and_inlines_survive_stripping(build, go, flags):
    profile = profile_of(build.go(go, "go", *flags), "split")
    profile.require(0.95, *MAIN, "...", "main.(*cart).total")
    assert profile.share("main.heavy", "main.(*cart).total", "main.mix") > 0


@pytest.mark.parametrize(
    "work, switch, before",
    [
        ("allocate", "runtime.systemstack", ["runtime.goexit"]),
        ("grow", "runtime.copystack", ["runtime.goexit", "...", "runtime.morestack"]),
        ("clock", "time.now", [*MAIN, "main.readClock"]),
    ],
)
def test_stack_switches_lead_back_to_the_goroutine(build, go, work, switch, before):
    profile = profile_of(build.go(go, "go", STRIPPED), work, seconds=1.5)
    profile.require(0.99)
    profile.through(switch).require(0.95, *before, "...", switch)


def test_a_late_walk_leads_from_the_vdso_back_to_the_goroutine(build, go):
    """No table is ready for a program's first samples, and nearly all of these are in the vDSO."""
    with running(build.go(go, "go", STRIPPED), "clock") as process:
        wait_for_cpu(process.pid, 0.05)
        # So slow a rate that the kernel has the budget to copy every stack.
        profile = record("--pid", process.pid, "--duration", "1s", rate=199)
    in_clock = profile.through("time.now")
    assert in_clock.total > 0 and in_clock.share(*MAIN, "main.readClock") == 1, in_clock


@pytest.mark.parametrize("flags", [(), ("-buildmode=pie",)])
def test_cgo_in_both_directions(build, go, flags):
    profile = profile_of(build.go(go, "go_cgo", *flags), seconds=1.5)
    into_c = ["runtime.goexit", "...", "main.callC", "...", "runtime.cgocall", "...", "c_outer"]
    profile.require(0.99)
    profile.through("c_spin").require(0.99, *into_c, "c_spin")
    profile.through("main.goSpin").require(0.99, *into_c, "...", "main.goCallback", "main.goSpin")


def test_stripped_cgo(build, go):
    profile = profile_of(build.go(go, "go_cgo", STRIPPED))
    profile.require(0.9, "runtime.goexit", "...", "main.callC")
    assert profile.share("main.callC", "...", "main.goSpin") > 0.1
