"""Runs Wick on processes that the test started, and reads what it wrote."""

import collections
import contextlib
import os
import pathlib
import signal
import subprocess
import tempfile
import time

REPOSITORY = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("WICK_BUILD_DIR", REPOSITORY / "build")).resolve()
WICK = str(pathlib.Path(os.environ.get("WICK_TEST_PROGRAM", BUILD / "wick")).resolve())
RATE = 997
UNREAD = "[incomplete: runtime not read]"
NEW_NAMESPACE = ("unshare", "--pid", "--fork", "--mount-proc", "--kill-child")


def period_of(rate):
    """In nanoseconds. The timers run a little slower than the rate."""
    return round(1e9 / (rate - min(rate * 0.00218, (3 - 5**0.5) / 2)))


class Profile:
    """Sample counts by stack, from the process name to the leaf."""

    def __init__(self, stacks):
        self.stacks = collections.Counter(stacks)
        self.total = sum(self.stacks.values())

    @classmethod
    def parse(cls, folded):
        stacks = collections.Counter()
        for line in folded.splitlines():
            stack, count = line.rsplit(" ", 1)
            stacks[tuple(stack.split(";"))] += int(count)
        return cls(stacks)

    def where(self, wanted):
        return Profile({stack: count for stack, count in self.stacks.items() if wanted(stack)})

    def of(self, process):
        return self.where(lambda stack: stack[0] == process)

    def through(self, *chain):
        """The stacks that hold these frames in order. "..." stands for any frames between."""
        return self.where(lambda stack: holds(stack, chain))

    def share(self, *chain):
        return self.through(*chain).total / self.total

    def whole_share(self):
        return self.where(is_whole).total / self.total

    def require(self, least, *chain):
        """At least this share of all samples is whole and holds the chain."""
        assert self.total >= 20, f"too few samples\n{self!r}"
        rest = self.where(lambda stack: not (is_whole(stack) and holds(stack, chain)))
        assert 1 - rest.total / self.total >= least, f"of {self.total}, not {chain}:\n{rest!r}"

    def __repr__(self):
        return "\n".join(f"{n} {';'.join(stack)[:700]}" for stack, n in self.stacks.most_common(15))


def is_whole(stack):
    return len(stack) > 1 and not stack[1].startswith(("[truncated]", "[incomplete"))


def holds(stack, chain):
    text, position = ";" + ";".join(stack) + ";", 0
    for run in ";".join(chain).split(";...;") if chain else []:
        position = text.find(f";{run};", position)
        if position < 0:
            return False
        position += len(run) + 1
    return True


def wick(*arguments, prefix=(), **options):
    command = [*prefix, WICK, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def record(*arguments, rate=RATE, **options):
    with tempfile.TemporaryDirectory() as folder:
        output = pathlib.Path(folder, "out.folded")
        done = wick("record", "--rate", rate, "-o", output, *arguments, **options)
        assert output.exists(), done.stderr
        assert "lost" not in done.stderr
        return Profile.parse(output.read_text())


@contextlib.contextmanager
def running(*command, **options):
    """A process in a group of its own, all of which is killed afterwards."""
    process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def profile_of(*command, seconds=1.0):
    """Of a command that never ends, once it has started up."""
    with running(*command) as process:
        return record("--pid", process.pid, "--duration", f"{seconds}s")


def wait_for(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def wait_for_cpu(pid, seconds):
    """Until the process has used this much more CPU, however busy the machine is."""

    def used():
        fields = pathlib.Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    target = used() + seconds
    wait_for(lambda: used() >= target, f"process {pid} to run")


def cgroup_mounts():
    """One of each version that this machine has."""
    mounts = {}
    for line in open("/proc/self/mounts"):
        _, path, kind, options, *_ = line.split()
        if kind == "cgroup2" or (kind == "cgroup" and "name=systemd" in options):
            mounts.setdefault(kind, path)
    return sorted(mounts.values())


def in_cgroup(path, *command):
    return ["sh", "-c", f'echo $$ > {path}/cgroup.procs && exec "$@"', "sh", *command]
