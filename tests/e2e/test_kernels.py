"""Real stacks on other kernels and on arm64, under QEMU. Each machine boots once."""

import os
import pathlib
import re

import pytest

pytest.register_assert_rewrite("guests.workloads")

from guests.machines import Machine, chosen  # noqa: E402
from guests.session import run_session  # noqa: E402
from guests.workloads import workloads_of  # noqa: E402

MACHINES = chosen() + [
    Machine("amd64", pathlib.Path(image).name, image=image)
    for image in os.environ.get("WICK_TEST_KERNELS", "").split()
]
each_machine = pytest.mark.parametrize("machine", MACHINES, ids=lambda machine: machine.name)


@pytest.fixture(scope="module")
def session_on(build, tmp_path_factory):
    sessions = {}

    def get(machine):
        if machine not in sessions:
            sessions[machine] = None  # so that one that hangs is not booted again for each test
            sessions[machine] = run_session(machine, build, tmp_path_factory.mktemp(machine.name))
        assert sessions[machine], f"{machine.name} did not run"
        return sessions[machine]

    return get


@each_machine
def test_the_kernel_walks_whole_stacks(session_on, machine):
    session = session_on(machine)
    marked = {each.name for each in workloads_of(machine) if each.is_marked}
    profile = session.profile("workloads").where(lambda stack: stack[0] not in marked)
    linux = re.search(r"LINUX (.*)", session.log)[1].strip()
    late = int(re.search(r"(\d+) samples were finished late", session.log)[1])
    print(f"\n{linux}: {profile.whole_share():.2%} of {profile.total} samples whole, {late} late")

    assert machine.image or linux.startswith(machine.linux.split("-")[0] + ".")
    assert machine.processor != "arm64" or linux.endswith("aarch64 paca"), "pointers are not signed"
    assert re.search(rf"KernelPageSize: +{machine.page_kib} kB", session.log)
    assert late < profile.total / 4, "the kernel must walk most stacks itself"
    profile.require(0.99)


@pytest.mark.parametrize(
    "machine, workload",
    [(machine, each) for machine in MACHINES for each in workloads_of(machine)],
    ids=lambda value: value.name,
)
def test_stacks(session_on, machine, workload):
    session = session_on(machine)
    workload.check(session.profile("workloads").of(workload.name))


@each_machine
def test_every_thread_has_all_of_the_wall_time(session_on, machine):
    wall = session_on(machine).profile("wall")
    elapsed = wall.through("main", "pause").total
    wall.require(0.99)
    assert wall.through("stuck_in_call").total == pytest.approx(40 * elapsed, rel=0.1), wall
    assert wall.through("wait_for_jobs").share("[idle]") > 0.99, wall
    # One is preempted and the other sleeps, and these kernels have a way of sampling each.
    for thread in ("compute", "mix_lengths"):
        assert wall.through(thread).total == pytest.approx(elapsed, rel=0.25), wall.through(thread)
    assert wall.through("compute", "...", "[waiting for a CPU]").total > 0
    assert wall.through("mix_lengths").share("one_long_wait") == pytest.approx(0.5, abs=0.15)


@each_machine
def test_every_walker_is_verified_and_one_is_added_while_sampling(session_on, machine):
    session = session_on(machine)
    for name in ("wick", "waits", "growth"):
        assert f"{name}_bpf was loaded again, with the walkers 0x7f8" in session.log
    # Only the new program can name this frame. What precedes it is checked in test_bpf_budget.py,
    # since here the verifier keeps the one emulated CPU for longer than a late walk may wait.
    resting = session.profile("later").through("rest (<string>)")
    resting.require(0.99, "_start", "...", "rest (<string>)")
    assert resting.total > 1e9, resting


@each_machine
def test_sleeping_threads_are_counted(session_on, machine):
    threads = session_on(machine).profile("threads")
    assert threads.through("stuck_in_call").total == 40, threads
    assert threads.through("wait_for_jobs").total == 8, threads


@each_machine
def test_a_leak_is_in_every_type_of_memory(session_on, machine):
    growth, alloc, inuse = (
        session_on(machine).profile(name).of("family")
        for name in ("memory-growth", "alloc", "inuse")
    )
    for profile in (growth, alloc, inuse):
        profile.require(0.9, "main", "leak")
    assert alloc.total % 65536 == 0 and alloc.total > 100 * 65536, alloc
    # It frees nothing, and inuse is of the time after it was stopped.
    assert inuse.total == alloc.total, inuse


@each_machine
@pytest.mark.parametrize("process", ["added", "returned"])
def test_a_cpu_that_comes_online_is_sampled(session_on, machine, process):
    profile = session_on(machine).profile("hotplug").of(process)
    profile.through("spin").require(0.97, "main", "descend", "descend", "descend", "spin")
