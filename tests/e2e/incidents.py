"""Cgroups with limits, and an agent that watches what befalls the programs in them."""

import json
import pathlib
import subprocess

from e2e.agents import Agent
from e2e.builds import WORKLOADS
from e2e.rig import in_cgroup, wick

PYTHON = ["/usr/bin/python3", WORKLOADS / "python/mishaps.py"]


def limited(cgroup, controller, **files):
    """A cgroup with the limits in those of the files that its version of cgroups has."""
    root = pathlib.Path("/sys/fs/cgroup")
    if (root / controller).is_dir():
        group = cgroup(root / controller, controller)
    else:
        (cgroup(root) / "cgroup.subtree_control").write_text(f"+{controller}")
        group = cgroup(root, controller)
    for name, text in files.items():
        if (path := group / name.replace("_", ".", 1)).exists():
            path.write_text(str(text))
    return group


def memory_limit(cgroup, size):
    no_swap = {"memory_swappiness": 0, "memory_swap.max": 0}
    return limited(cgroup, "memory", memory_limit_in_bytes=size, memory_max=size, **no_swap)


def cpu_limit(cgroup, microseconds):
    return limited(cgroup, "cpu", cpu_cfs_quota_us=microseconds, cpu_max=microseconds)


class Watched:
    def __init__(self, folder, scope, **settings):
        self.scope = scope
        self.agent = Agent(folder, cgroup=scope, rate=None, **settings)

    def command(self, *command, limit=None):
        return in_cgroup(self.scope, *(in_cgroup(limit, *command) if limit else command))

    def run(self, *command, limit=None):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [str(each) for each in self.command(*command, limit=limit)]
        return subprocess.run(command, cwd=self.agent.folder, timeout=60, **quiet).returncode

    def ask(self, *arguments):
        return wick("events", "--config=", "--state-dir", self.agent.state, *arguments)

    def events(self, *arguments):
        """Once the agent has stored all that it has."""
        self.agent.stop()
        done = self.ask("--json", *arguments)
        assert done.returncode == 0, done.stdout
        return json.loads(done.stdout)["data"]["events"]
