"""The real agent's history on a disk that fills or fails, and under a clock that steps."""

import contextlib
import fcntl
import mmap
import os
import pathlib
import struct
import subprocess

import pytest

from contract.client import Pyroscope
from e2e.agents import findings
from e2e.outages import Door, assert_each_window_arrived_once, finish
from e2e.rig import running, wick

FS_IOC_SETFLAGS, FS_IMMUTABLE_FL = 0x40086602, 0x10


def set_immutable(path, immutable):
    fd = os.open(path, os.O_RDONLY)
    fcntl.ioctl(fd, FS_IOC_SETFLAGS, struct.pack("i", FS_IMMUTABLE_FL * immutable))
    os.close(fd)


class Disk:
    """256 KiB of memory, in a mount namespace that ends with the test."""

    def __init__(self, holder, mount):
        self.holder, self.mount = holder, mount
        self.path = pathlib.Path(f"/proc/{holder}/root{mount}")

    def remount(self, mode):
        enter = ["nsenter", f"--mount=/proc/{self.holder}/ns/mnt"]
        subprocess.run([*enter, "mount", "-o", f"remount,{mode}", self.mount], check=True)

    def fill(self):
        with open(self.path / "filler", "ab", buffering=0) as file, contextlib.suppress(OSError):
            while True:
                file.write(bytes(4096))

    def freeze(self, frozen):
        """The outbox takes no writes. A disk that is in use cannot be remounted read-only."""
        outbox = self.path / "state/outbox"
        # The folder is frozen first and thawed last, so that its list holds still.
        set_immutable(outbox, True)
        for path in [*outbox.glob("*.window"), outbox]:
            set_immutable(path, frozen)


@pytest.fixture
def disk(agent, tmp_path):
    (mount := tmp_path / "disk").mkdir()
    script = f"mount -t tmpfs -o size=256k disk {mount} && echo && exec sleep 600"
    with running("unshare", "--mount", "sh", "-c", script, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        made = Disk(holder.pid, mount)
        agent.state = made.path / "state"
        agent.configure(state_dir=agent.state, interval="100ms")
        yield made


def history_warning(agent, words):
    def given(status):
        return words in findings(status).get("history", {}).get("message", "")

    return agent.status_when(given, words)


def test_on_a_full_disk_new_windows_replace_the_oldest(agent, disk):
    with agent.running():
        agent.counts("windows", 5)
        disk.fill()
        history_warning(agent, "nearly full")
        before = agent.windows()
        status = agent.counts("windows", len(before) + 2)
        assert status["state"] == "healthy" and status["counters"]["unwritten_bytes"] == 0
        after = agent.windows()
        assert after[0] > before[-1] and len(after) >= len(before) - 2
        (disk.path / "filler").unlink()
        agent.status_when(lambda status: not findings(status), "the warning to end")


@pytest.mark.parametrize("fault", ["No space", "Read-only"])
def test_a_disk_that_takes_no_writes_from_the_start(agent, disk, server, fault):
    disk.fill() if fault == "No space" else disk.remount("ro")
    agent.configure(server=server.url)
    with agent.running():
        history_warning(agent, fault)
        assert agent.reaches("healthy")["counters"]["unwritten_bytes"] > 0
        (disk.path / "filler").unlink() if fault == "No space" else disk.remount("rw")
        agent.wait_for((agent.state / "status.sock").exists, "the disk to be used")
        agent.status_when(lambda status: not findings(status), "the warning to end")
        finish(agent)
    assert_each_window_arrived_once(agent, server)


def test_what_was_delivered_while_the_disk_failed_is_not_sent_again(agent, disk, server):
    with Door(Pyroscope(server.url)) as door:
        door.close()
        agent.configure(server=door.url, interval="300ms")
        with agent.running():
            agent.counts("pending_windows", 2)
            disk.freeze(True)
            history_warning(agent, "not permitted")
            door.reopen()
            agent.status_when(lambda s: s["counters"]["pending_windows"] == 0, "the backlog")
            disk.freeze(False)
            finish(agent)
    assert_each_window_arrived_once(agent, server)


def test_history_keeps_to_its_size_and_age(agent):
    agent.configure(interval="100ms", history_size="64KiB")
    with agent.running():
        first = agent.counts("windows", 2)["history_start"]
        status = agent.status_when(lambda s: s["history_start"] > first, "the first windows to go")
        # Only as many go as must, and a window takes a block or two of 4 KiB.
        assert 56 << 10 <= status["counters"]["history_bytes"] <= 64 << 10
        assert f"back to {first[:4]}" in wick("status", "--state-dir", agent.state).stdout
        assert agent.reload(history_age="1s", interval="400ms")
        agent.wait_for(lambda: len(agent.windows()) <= 6, "old windows to go")


def test_a_torn_window_is_skipped_and_reported(agent, server):
    with Door(Pyroscope(server.url)) as door:
        door.close()
        agent.configure(server=door.url)
        with agent.running():
            agent.counts("pending_windows", 3)
        torn = agent.state / "history" / min(agent.state.glob("outbox/*.window")).name
        os.truncate(torn, torn.stat().st_size // 2)
        door.reopen()
        with agent.running():
            status = agent.status_when(lambda s: "dropped_windows" in findings(s), "the loss")
            assert status["counters"]["dropped_windows"] == 1 and torn.name in agent.log
            agent.status_when(lambda s: s["counters"]["pending_windows"] == 0, "the backlog")
            agent.stop()
    assert_each_window_arrived_once(agent, server)
    assert "damaged" in wick("get", "--state-dir", agent.state).stderr


def test_a_clock_step_prunes_nothing_and_stops_nothing(agent, build, server, tmp_path):
    (clock := tmp_path / "clock").write_bytes(bytes(8))
    shim = build.native("fake_host.c", "-shared", "-fPIC")
    environment = {**os.environ, "LD_PRELOAD": str(shim), "FAKE_CLOCK": str(clock)}
    agent.configure(server=server.url)
    with open(clock, "r+b") as file, mmap.mmap(file.fileno(), 8) as step:
        with agent.running(env=environment):
            agent.reaches("healthy")
            step[:] = struct.pack("q", 30 * 86400)
            assert "this host's clock" in agent.reaches("unhealthy")["summary"]
            step[:] = struct.pack("q", -1800)
            counted = agent.reaches("healthy")["counters"]["windows"]
            finish(agent)
    windows = agent.windows()
    assert len(windows) >= counted and windows[-1] < windows[0] < max(windows)
    assert all(end - start < 60e9 for start, end in windows)
