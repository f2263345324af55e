"""Runs one profiler beside a workload that is already running.

`measure` returns figures by the second their period began. `measure_start` comes after it.
"""

import contextlib
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time

from bench.cost import meters
from bench.cost.sinks import OtlpSink, PyroscopeSink, Relay, Stack
from e2e.rig import NEW_NAMESPACE, running, wait_for

INTERVAL = 15
# Measuring starts this long after a window is due, so that no push straddles an end.
SETTLE = 4
STARTS = 3


class CannotRun(Exception):
    pass


def confine():
    """Goes on in a new PID namespace, outside which neither agent samples anything."""
    if os.getpid() != 1:
        os.execvp("unshare", [*NEW_NAMESPACE, sys.executable, *sys.argv])
    # The peer needs it. This mount is the namespace's own.
    subprocess.run(["mount", "-t", "tracefs", "none", "/sys/kernel/tracing"])


def quality(stacks, seconds):
    samples = sum(each.samples for each in stacks)
    whole = sum(each.samples for each in stacks if each.is_whole)
    frames = sum(each.samples * each.frames for each in stacks)
    named = sum(each.samples * each.named_frames for each in stacks)
    figures = {"whole_per_s": whole / seconds}
    if frames:
        figures.update(whole=100 * whole / samples, named=100 * named / frames)
        figures.update(depth=frames / samples)
    return figures


class Agent:
    """A profiler that pushes. A subclass has `Sink` and `command`."""

    def __init__(self, binary):
        self.binary = binary

    @contextlib.contextmanager
    def started(self, rate, interval=INTERVAL):
        with (
            tempfile.TemporaryDirectory(dir="/var/tmp") as folder,
            open(f"{folder}/log", "w+") as log,
            self.Sink(rate) as self.sink,
            Relay(self.sink.port) as self.relay,
        ):
            self.log, self.start = log, time.time()
            command = self.command(rate, interval, folder)
            with running(*command, stdout=log, stderr=log) as self.process:
                yield self.process.pid
                self.process.terminate()
                self.process.wait()

    def sleep_until(self, seconds):
        pause = max(0, self.start + seconds - time.time())
        time.sleep(pause)
        if self.process.poll() is not None:
            raise CannotRun(f"it ended with: {meters.read(self.log.name)[-500:]}")

    def stacks(self, since=0, until=float("inf")):
        pushes = [push for push in self.sink.pushes if since <= push[0] < until]
        return [stack for push in pushes for stack in self.sink.decode(*push)]

    def first_whole(self, moment="sampled_by"):
        whole = (each for each in self.stacks() if each.is_whole and each.frames > 1)
        return min((getattr(each, moment) - self.start for each in whole), default=None)

    def measure_start(self, rate):
        return {"first": self.first_whole()}

    def lost_samples(self):
        return None

    def watch(self, pid, begin, seconds):
        """The figures of one period, and its ends."""

        def counters():
            spent = meters.cpu_seconds(pid), *meters.bpf_time(pid)
            return time.time(), *spent, meters.wake_ups(pid), self.relay.bytes

        self.sleep_until(begin + SETTLE)
        before = counters()
        self.sleep_until(begin + SETTLE + seconds)
        after, memory = counters(), []
        # Only afterwards: the agent samples this work too, and an idle host would not be idle.
        for third in range(3):
            self.sleep_until(begin + SETTLE + seconds + INTERVAL * third / 3)
            memory.append(meters.memory_mib(pid))
        elapsed, agent, bpf, ticks, wakes, sent = (b - a for a, b in zip(before, after))
        figures = {
            "cpu": 100 * (agent + bpf) / elapsed,
            "agent": 100 * agent / elapsed,
            "bpf_us": 1e6 * bpf / max(ticks, 1),
            "steady": statistics.median(memory),
            "peak": max(meters.peak_mib(pid), *memory),
            "wakes": wakes / elapsed,
            "kib_per_s": sent / 1024 / elapsed,
            "lost": self.lost_samples(),
        }
        return figures, before[0], after[0]

    def measure(self, pids, rate, warm_ups, seconds):
        with self.started(rate) as pid:
            periods = {begin: self.watch(pid, begin, seconds) for begin in warm_ups}
        return {
            begin: {**figures, **quality(self.stacks(since, until), until - since)}
            for begin, (figures, since, until) in periods.items()
        }


class Wick(Agent):
    Sink = PyroscopeSink

    def command(self, rate, interval, folder):
        pace = ["--rate", rate, "--interval", f"{round(interval * 1000)}ms"]
        places = ["--config", os.devnull, "--state-dir", f"{folder}/state"]
        return [self.binary, "agent", *pace, *places, "--server", f"http://{self.relay.address}"]

    def lost_samples(self):
        """Since it started."""
        return sum(map(int, re.findall(r"(\d+) samples were lost", meters.read(self.log.name))))

    def measure_start(self, rate):
        """Its samples carry no time of their own, so this needs very short windows."""
        sampled, pushed = [], []
        for _ in range(STARTS):
            with self.started(rate, interval=0.1), contextlib.suppress(AssertionError):
                wait_for(self.first_whole, "a whole stack", seconds=5)
            if self.first_whole() is None:
                return {}
            sampled.append(self.first_whole())
            pushed.append(self.first_whole("arrived"))
        return {"first": statistics.median(sampled), "first_pushed": statistics.median(pushed)}


class WickWithoutLabels(Wick):
    def command(self, rate, interval, folder):
        return [*super().command(rate, interval, folder), "--sample-labels=false"]


class OpenTelemetry(Agent):
    Sink = OtlpSink

    def command(self, rate, interval, folder):
        usage = subprocess.run([self.binary, "-h"], capture_output=True, text=True)
        if "-pid-namespace-translation" not in usage.stdout + usage.stderr:
            raise CannotRun("without -pid-namespace-translation it would profile the whole machine")
        pace = [f"-samples-per-second={rate}", f"-reporter-interval={interval}s"]
        sink = ["-disable-tls", f"-collection-agent={self.relay.address}"]
        same_terms = ["-reporter-jitter=0", "-send-error-frames", "-pid-namespace-translation"]
        return [self.binary, *pace, *sink, *same_terms]


class Perf:
    """`perf record --call-graph dwarf`, then `perf script`: one window of the same length."""

    ROOTS = re.compile(r"\b(_start|_*clone3?|runtime\.(goexit|mstart|rt0_go)[.\w]*)\b")

    def measure_start(self, rate):
        return {}

    def measure(self, pids, rate, warm_ups, seconds):
        def processes():
            return {each for pid in pids for each in meters.family(pid)}

        # perf fails if one ends before it attaches. It follows the children of those that last.
        earlier = processes()
        time.sleep(5)
        scope = ",".join(map(str, earlier & processes()))
        record = ["perf", "record", "-qN", "-e", "cpu-clock", "-F", str(rate), "-p", scope]
        record += ["--call-graph", "dwarf", "--", "sleep", str(INTERVAL)]
        resource.setrlimit(
            resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2
        )
        with tempfile.TemporaryDirectory() as folder, open(f"{folder}/stacks", "w+") as text:
            usages = []
            for command in (record, ["perf", "script", "--no-inline", "-F", "comm,ip,sym"]):
                process = subprocess.Popen(
                    command, cwd=folder, stdout=text, stderr=subprocess.DEVNULL
                )
                _, status, usage = os.wait4(process.pid, 0)
                if status != 0:
                    raise CannotRun(f"{command[1]} failed")
                usages.append(usage)
            blocks = meters.read(text.name).split("\n\n")
        stacks = []
        for frames in filter(None, (block.strip().splitlines()[1:] for block in blocks)):
            named = sum("[unknown]" not in frame for frame in frames)
            stacks.append(Stack(1, bool(self.ROOTS.search(frames[-1])), len(frames), named))
        cpu = 100 * sum(each.ru_utime + each.ru_stime for each in usages) / INTERVAL
        peak = max(each.ru_maxrss for each in usages) / 1024
        figures = {"cpu": cpu, "agent": cpu, "peak": peak, **quality(stacks, INTERVAL)}
        return dict.fromkeys(warm_ups, figures)
