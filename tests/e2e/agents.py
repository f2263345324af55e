"""A running agent as its operator sees it: a configuration file, a log and `wick status`."""

import contextlib
import ctypes
import http.client
import json
import os
import pathlib
import re
import signal
import subprocess

from e2e.rig import BUILD, WICK, running, wait_for, wick


class Agent:
    def __init__(self, folder, **settings):
        self.folder = folder
        self.binary = WICK
        self.state = folder / "state"
        self.config = folder / "wick.toml"
        self.settings = {"state_dir": self.state, "interval": "200ms", "rate": 199}
        self.configure(**settings)

    def configure(self, **changes):
        """A setting of None is removed."""
        self.settings.update(changes)
        lines = [
            f"{key} = {json.dumps(value, default=str)}\n"
            for key, value in self.settings.items()
            if value is not None
        ]
        self.config.write_text("[agent]\n" + "".join(lines))

    @contextlib.contextmanager
    def running(self, prefix=(), **options):
        """It is killed afterwards, unless stop() was called."""
        assert self.settings.get("pid") or self.settings.get("cgroup"), "give it a scope"
        with open(self.folder / "log", "a") as log:
            starts = self.log.count("sampling at")
            command = [*prefix, self.binary, "agent", "--config", self.config]
            with running(*command, stderr=log, **options) as self.process:
                self.wait_for(lambda: self.log.count("sampling at") > starts, "the start")
                yield self

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def wait_for(self, condition, what):
        def checked():
            assert self.process.poll() is None, self.log
            return condition()

        return wait_for(checked, what)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log

    def reload(self, **changes):
        """Returns whether the agent took the new settings."""

        def outcomes():
            return re.findall("sampling at|the reload failed", self.log)

        if changes:
            self.configure(**changes)
        before = len(outcomes())
        self.process.send_signal(signal.SIGHUP)
        return self.wait_for(lambda: outcomes()[before:], "the reload") == ["sampling at"]

    def status(self):
        done = wick("status", "--state-dir", self.state, "--json")
        answer = json.loads(done.stdout)
        assert "data" in answer, (answer, self.log)
        return answer["data"]

    def status_when(self, wanted, what):
        return self.wait_for(lambda: wanted(status := self.status()) and status, what)

    def reaches(self, state):
        return self.status_when(lambda status: status["state"] == state, state)

    def counts(self, counter, more):
        """Waits for the counter to be this much higher than it is now."""
        target = self.status()["counters"][counter] + more
        return self.status_when(lambda status: status["counters"][counter] >= target, counter)

    def get(self, path):
        address = re.findall("serving metrics on http://(.*)/metrics", self.log)[-1]
        with contextlib.closing(http.client.HTTPConnection(address, timeout=30)) as connection:
            connection.request("GET", path)
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    def query(self, *arguments):
        done = wick("get", "--config=", "--state-dir", self.state, "--json", *arguments)
        return json.loads(done.stdout)

    def total(self, *arguments):
        return self.query(*arguments)["data"]["metadata"]["total"]

    @contextlib.contextmanager
    def reporter_held(self):
        """Stops that thread alone, between two windows, as a slow disk would."""
        detach, seize, interrupt, any_thread = 17, 0x4206, 0x4207, 0x40000000
        ptrace = ctypes.CDLL(None).ptrace
        tasks = pathlib.Path(f"/proc/{self.process.pid}/task").iterdir()
        (task,) = [each for each in tasks if (each / "comm").read_text() == "wick-reporter\n"]
        tid = int(task.name)

        def stopped_idle():
            was_idle = "futex" in (task / "wchan").read_text()
            if not was_idle:
                return False
            assert ptrace(seize, tid, None, None) == 0 and ptrace(interrupt, tid, None, None) == 0
            os.waitpid(tid, any_thread)
            # Anywhere but in a system call, it might hold a lock that the collector needs.
            if not (task / "syscall").read_text().startswith("-1"):
                return True
            ptrace(detach, tid, None, None)

        self.wait_for(stopped_idle, "the reporter to rest")
        try:
            yield
        finally:
            ptrace(detach, tid, None, None)

    def windows(self):
        """The start and end of each stored window in nanoseconds, in the order of writing."""
        return stored_windows(self.state)


def stored_windows(state):
    tool = BUILD / "tests/bin/list_windows"
    listed = subprocess.run([tool, state], capture_output=True, text=True, check=True)
    return [tuple(map(int, line.split())) for line in listed.stdout.splitlines()]


def findings(report):
    return {each["check"]: each for each in report["findings"]}
