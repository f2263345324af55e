"""A host's services, as an agent names them and tells their versions."""

import json
import os
import time

from e2e import runtimes
from e2e.agents import Agent
from e2e.rig import cgroup_mounts, in_cgroup, running, wick


def tool(name):
    return runtimes.program("servers", name)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


class Host:
    """An agent whose scope is a cgroup of the test's own, and what it has pushed."""

    def __init__(self, folder, server, cgroup):
        self.server = server
        self.cgroup = lambda *names: cgroup(cgroup_mounts()[0], *names)
        self.agent = Agent(folder, cgroup=self.cgroup(), server=server.url, interval="500ms")
        self.environment = {**os.environ, "PATH": f"{tool('')}:{os.environ['PATH']}"}

    def run(self, *command, unit="plain.scope", **options):
        return running(*in_cgroup(self.cgroup(unit), *command), env=self.environment, **options)

    def labels(self, key, service=None, function="", since=0):
        return {
            each.labels.get(key)
            for each in self.server.stored()
            if service in (None, each.labels["service_name"])
            and each.time_ns >= since
            and any(function in frame[0] for stack, _ in each.samples for frame in stack)
        }

    def wait_for(self, service, function=""):
        """The version that it has in the windows that start from now."""
        now = time.time_ns()
        (version,) = self.agent.wait_for(
            lambda: self.labels("version", service, function, now) - {None}, service
        )
        return version

    def last_deploy(self, service):
        flags = ["--config=", "--state-dir", self.agent.state, "--last-deploy", "--json"]
        answer = json.loads(wick("diff", service, *flags).stdout)
        if "error" in answer:
            return answer["error"]["details"]["reason"]
        deploy = answer["data"]["metadata"]["deploy"]
        return deploy["previous_version"], deploy["version"]
