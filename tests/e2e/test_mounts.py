"""A mount that hangs costs only the files on it, and Wick keeps no mount busy."""

import collections
import os
import pathlib
import shutil
import signal
import subprocess
import time

import pytest

from contract.client import CPU
from e2e.agents import Agent, findings
from e2e.builds import toolchains
from e2e.mounts import MountNamespace, helpers
from e2e.outages import assert_each_window_arrived_once, finish
from e2e.rig import Profile, cgroup_mounts, in_cgroup, running, wait_for, wait_for_cpu, wick

RATE = 199  # an Agent's
READ_SEARCH = 1 << 2


@pytest.fixture
def mounts(build, tmp_path):
    with MountNamespace(build, tmp_path) as namespace:
        yield namespace


@pytest.fixture
def healthy(build):
    """On a local disk. Its second phase is code that Wick has to name afresh."""
    with running(build.native("phases.c", name="healthy")) as process:
        yield process


@pytest.fixture
def watch(tmp_path, server, healthy):
    def make(*processes, **settings):
        pids = [each.pid for each in (healthy, *processes)]
        return Agent(tmp_path, pid=pids, server=server.url, interval="500ms", **settings)

    return make


def arrived(server, process, since=0):
    stacks = collections.Counter()
    for upload in server.stored():
        if upload.time_ns >= since and upload.type == CPU:
            for stack, value in upload.samples:
                stacks[tuple(name for name, _, _ in stack)] += round(value * RATE / 1e9)
    return Profile(stacks).of(process)


def wait_for_names(agent, server, process, *chain):
    """Whole stacks with that chain must arrive, and after the first hardly any others."""
    agent.wait_for(lambda: arrived(server, process).through(*chain).total, f"{chain} in {process}")
    since = agent.windows()[-1][1]
    agent.wait_for(lambda: arrived(server, process, since).total >= 30, f"samples of {process}")
    arrived(server, process, since).require(0.9, *chain)


def wait_for_hung(agent):
    status = agent.status_when(lambda status: "mounts" in findings(status), "the finding")
    return findings(status)["mounts"]["message"]


def assert_goes_on(agent, server, healthy, point):
    message = wait_for_hung(agent)
    assert message.startswith(f"no answer from {point} (fuse.mirror): "), message
    healthy.send_signal(signal.SIGUSR1)
    wait_for_names(agent, server, "healthy", "main", "second_phase")
    assert agent.status()["counters"]["lost_samples"] == 0


def service_on(mounts, build, point):
    shutil.copy(build.native("phases.c", name="remote"), mounts.source)
    return mounts.start_busy(point / "remote")


@pytest.mark.parametrize("hangs", ["before the first read", "after it"])
def test_a_hung_mount_costs_only_its_own_files(build, mounts, watch, server, healthy, hangs):
    point = mounts.mirror("slow disk")
    remote = service_on(mounts, build, point)
    agent = watch(remote)
    if hangs == "before the first read":
        mounts.hang()
    # A pipe, which whoever started the agent reads to its end.
    with mounts.hosting(agent, stdout=subprocess.PIPE):
        if hangs == "after it":
            wait_for_names(agent, server, "remote", "main", "first_phase")
            mounts.hang()
        remote.send_signal(signal.SIGUSR1)
        assert_goes_on(agent, server, healthy, point)
        since = agent.windows()[-1][1]
        agent.wait_for(lambda: arrived(server, "remote", since).total, "its samples, unnamed")
        assert agent.reload(rate=211)
        assert str(point) in wait_for_hung(agent)
        assert len([each for each in helpers(agent, "wick-opener") if "D" in each["State"]]) <= 2
        finish(agent)
        assert agent.process.communicate(timeout=60)[0] == b""
    assert arrived(server, "remote").through("second_phase").total == 0
    arrived(server, "healthy").require(0.95, "_start", "...", "main")

    with mounts.hosting(agent):
        assert str(point) in wait_for_hung(agent)
        mounts.answer()
        agent.status_when(lambda status: "mounts" not in findings(status), "the mount to answer")
        wait_for_names(agent, server, "remote", "main", "second_phase")
        finish(agent)
    assert assert_each_window_arrived_once(agent, server) >= 10
    assert "every mount answers again" in agent.log


def covering(folder, point, program, *arguments):
    """A command that runs a local program, for which `point` has taken the place of `folder`."""
    script = f"exec 3<{program} && mount --bind {point} {folder} && exec /proc/self/fd/3 $@"
    return ["unshare", "--mount", "sh", "-c", script, "sh", *arguments]


@pytest.mark.parametrize(
    "kind", ["script", "perf map", "debug file", "container", "page", "Go program", "allocator"]
)
def test_every_other_kind_of_file(build, cgroup, mounts, watch, server, healthy, kind):
    point = mounts.mirror("remote")
    local = build.native("phases.c", name="local")
    settings = {}
    if kind == "script":
        (mounts.source / "app.py").write_text(
            "import time\nwhile True: sum(range(99999)); time.sleep(0.01)"
        )
        process = mounts.start_busy("/usr/bin/python3", point / "app.py")
    elif kind == "perf map":
        process = mounts.start_busy(*covering("/tmp", point, build.native("generated.c")))
    elif kind == "debug file":
        process = mounts.start_busy(*covering("/usr/lib/debug", point, local))
    elif kind == "container":
        group = cgroup(cgroup_mounts()[-1], f"docker-{'5e' * 32}.scope")
        process = mounts.start_busy(*in_cgroup(group, local))
        settings = {"container_dir": [point]}
    elif kind == "page":
        (mounts.source / "stack").write_bytes(bytes(8192))
        process = mounts.start(build.native("parked.c"), point / "stack")
        call = pathlib.Path(f"/proc/{process.pid}/syscall")
        wait_for(lambda: call.read_text().startswith("34 "), "it to pause")
        settings = {"type": ["offcpu"]}
    elif kind == "Go program":
        shutil.copy(build.go(toolchains("go")[-1], "go_http"), mounts.source)
        process = mounts.start_busy(point / "go_http")
        settings = {"type": ["threads", "inuse"]}
    else:
        process = service_on(mounts, build, point)
        settings = {"type": ["alloc"]}
    agent = watch(process, **settings)
    mounts.hang()
    with mounts.hosting(agent):
        assert_goes_on(agent, server, healthy, point)
        finish(agent)


def test_many_hung_mounts_take_few_helpers(build, mounts, watch, server, healthy):
    shutil.copy(build.native("pulse.c"), mounts.source)
    points = [mounts.mirror(f"remote{number}") for number in range(20)]
    services = [mounts.start(point / "pulse", 200) for point in points]
    for service in services:
        wait_for_cpu(service.pid, 0.02)
    agent = watch(*services)
    mounts.hang()
    with mounts.hosting(agent):
        agent.wait_for(lambda: "any FUSE or network mount" in wait_for_hung(agent), "the limit")
        healthy.send_signal(signal.SIGUSR1)
        wait_for_names(agent, server, "healthy", "main", "second_phase")
        assert 8 <= len(helpers(agent, "wick-opener")) <= 13
        finish(agent)


def test_doctor_names_a_file_that_does_not_answer(build, mounts):
    point = mounts.mirror("remote")
    remote = service_on(mounts, build, point)
    mounts.hang()
    done = wick("doctor", "--config=", "--pid", remote.pid, "--duration", "1s")
    assert f"{point}/remote: its file system does not answer" in " ".join(done.stdout.split())


@pytest.mark.parametrize("types", [None, ["offcpu", "threads", "inuse"]])
def test_a_stopped_service_leaves_its_disk_free(build, mounts, tmp_path, server, types):
    """Both are chrooted, and run one file through two mounts."""
    shutil.copy(build.native("phases.c", "-static", name="service"), mounts.source)
    shutil.copy(build.go(toolchains("go")[-1], "go_http"), mounts.source)
    disks = [tmp_path / "first", tmp_path / "second"]
    for disk in disks:
        disk.mkdir()
        assert mounts.run("mount", "--bind", mounts.source, disk).returncode == 0
    script = f"chroot {disks[0]} /service & a=$!; {disks[0]}/go_http & b=$!; read _;"
    script += f"chroot {disks[1]} /service & c=$!; read _; kill $a $b; wait $a $b; echo; read _;"
    script += "kill -USR1 $c; read _"
    shell = mounts.start(
        "sh", "-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    )
    agent = Agent(tmp_path, pid=shell.pid, server=server.url, interval="500ms", type=types)
    with mounts.hosting(agent):
        wait_for_names(agent, server, "service", "main", "first_phase")
        agent.wait_for(lambda: arrived(server, "go_http").total, "the Go program")
        shell.stdin.write(b"\n\n")
        shell.stdout.readline()
        stopped = time.time_ns()
        # The window in which they ended has been stored.
        agent.wait_for(lambda: agent.windows()[-1][1] > stopped, "that window")
        done = mounts.run("umount", disks[0])
        assert done.returncode == 0, done.stderr
        shell.stdin.write(b"\n")
        wait_for_names(agent, server, "service", "main", "second_phase")


def test_a_new_file_with_an_old_ones_inode_size_and_time_has_its_own_names(
    build, mounts, tmp_path, server
):
    image, disk = tmp_path / "image", tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mkfs.ext4", "-q", "-I256", image, "16M"], check=True)
    assert mounts.run("mount", "-o", "loop", image, disk).returncode == 0
    script = f"while read job; do cp $job {disk}/app; touch -d@9 {disk}/app; {disk}/app 300;"
    script += f"stat -c '%i %s' {disk}/app; rm {disk}/app; done"
    shell = mounts.start(
        "sh", "-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    )
    agent = Agent(tmp_path, pid=shell.pid, server=server.url, interval="500ms")
    identities = set()
    with mounts.hosting(agent):
        for name in ("old", "new"):
            shell.stdin.write(f"{build.job(name)}\n".encode())
            identities.add(shell.stdout.readline())
            agent.counts("windows", 3)
        finish(agent)
    assert len(identities) == 1
    assert 0.3 < arrived(server, "app").share("main", "run", "new") < 0.7


def test_only_an_opener_has_a_capability_and_the_agent_opens_no_file(watch, server, healthy):
    agent = watch()
    with agent.running():
        wait_for_names(agent, server, "healthy", "main", "first_phase")
        parsers = helpers(agent, "wick-parser") + helpers(agent, "wick-names")
        assert len(parsers) == 2
        for status in parsers:
            assert int(status["CapPrm"], 16) == int(status["CapBnd"], 16) == 0
            assert set(status["Uid"].split()) == {"65534"}
        openers = helpers(agent, "wick-opener")
        assert {int(status["CapPrm"], 16) for status in openers} == {READ_SEARCH}
        assert {(each["Seccomp"], each["NoNewPrivs"]) for each in parsers + openers} == {("2", "1")}
        launchers = helpers(agent, "wick-launcher")
        assert sorted(int(status["CapPrm"], 16) for status in launchers) == [0, READ_SEARCH]

        own = pathlib.Path(f"/proc/{agent.process.pid}")
        program = os.readlink(f"/proc/{healthy.pid}/exe")
        held = [fd.name for fd in (own / "fd").iterdir() if os.path.realpath(fd) == program]
        flags = [int((own / "fdinfo" / fd).read_text().split()[3], 8) for fd in held]
        assert flags and all(each & os.O_PATH for each in flags)


def test_sampling_goes_on_while_the_parser_is_busy(build, tmp_path, server, healthy):
    script = f"read _; exec {build.native('phases.c', name='newcomer')}"
    with running("sh", "-c", script, stdin=subprocess.PIPE, bufsize=0) as shell:
        agent = Agent(tmp_path, pid=[healthy.pid, shell.pid], server=server.url, interval="500ms")
        with agent.running():
            wait_for_names(agent, server, "healthy", "main", "first_phase")
            (parser,) = helpers(agent, "wick-parser")
            os.kill(int(parser["Pid"]), signal.SIGSTOP)
            shell.stdin.write(b"\n")
            marked = ("[incomplete: table not ready]", "first_phase")
            agent.wait_for(
                lambda: arrived(server, "newcomer").through(*marked).total, "its samples"
            )
            assert arrived(server, "newcomer").through("main").total == 0
            wait_for_names(agent, server, "healthy", "main", "first_phase")
            os.kill(int(parser["Pid"]), signal.SIGKILL)
            wait_for_names(agent, server, "newcomer", "main", "first_phase")
            status = agent.status()
            assert status["counters"]["lost_samples"] == 0
            assert "mounts" not in findings(status)


def test_debug_symbols_take_effect_while_the_agent_runs(build, tmp_path, server):
    program, debug = tmp_path / "service", tmp_path / "elsewhere/service.debug"
    debug.parent.mkdir()
    built = build.native("phases.c", "-g")
    subprocess.run(["objcopy", "--only-keep-debug", built, debug], check=True)
    subprocess.run(["objcopy", "-S", f"--add-gnu-debuglink={debug}", built, program], check=True)
    with running(program) as process:
        agent = Agent(tmp_path, pid=process.pid, server=server.url, interval="500ms")
        with agent.running():
            agent.wait_for(lambda: arrived(server, "service").total >= 30, "samples")
            assert arrived(server, "service").through("first_phase").total == 0
            shutil.copy(debug, tmp_path)
            wait_for_names(agent, server, "service", "main", "first_phase")
