"""An outage of the server under a real agent, and the proof that nothing was lost or doubled."""

import json
import pathlib
import re
import socket
import time

from contract.gateway import Gateway
from e2e.rig import wick


class Door(Gateway):
    """A gateway whose port can be closed, and opened again."""

    def close(self):
        self.rule = lambda request: None  # for the connections that are open
        self.shutdown()
        self.socket.close()
        self.socket = socket.socket()
        # Bound, so that nobody else takes the port, but not listening.
        self.server_bind()

    def reopen(self):
        self.rule = self.forward
        self.server_activate()
        self.__enter__()


def finish(agent):
    agent.status_when(lambda status: status["counters"]["pending_windows"] == 0, "the backlog")
    agent.stop()
    assert not list(agent.state.glob("outbox/*.window")), agent.log


def assert_each_window_arrived_once(agent, server):
    """Returns how many windows had samples."""
    uploads = server.stored()
    series = [(each.time_ns, *sorted(each.labels.items())) for each in uploads]
    assert len(set(series)) == len(series), "a profile arrived twice"
    # A push gives its time in whole milliseconds.
    starts = {start - start % 10**6 for start, _ in agent.windows()}
    assert {each.time_ns for each in uploads} <= starts
    answer = wick("get", "--state-dir", agent.state, "--time-range", "24h", "--json")
    total = json.loads(answer.stdout)["data"]["metadata"]["total"]
    assert sum(value for each in uploads for _, value in each.samples) == total > 0
    return len({each.time_ns for each in uploads})


def resident_kib(agent):
    status = pathlib.Path(f"/proc/{agent.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1])


def ride_out(agent, door, seconds):
    """The agent is killed 15% and 30% into the outage. Returns the third one's memory over time,
    and when the server came back."""
    agent.configure(server=door.url)
    with agent.running():
        agent.reaches("healthy")
        door.close()
        closed = time.monotonic()

        def watch_until(share):
            agent.counts("pending_windows", 2)
            memory = [resident_kib(agent)]
            while time.monotonic() < closed + share * seconds:
                time.sleep(seconds / 60)
                memory.append(resident_kib(agent))
            agent.reaches("unhealthy")
            return memory

        watch_until(0.15)
    with agent.running():
        watch_until(0.3)
    with agent.running():
        memory = watch_until(1)
        door.reopen()
        reopened = time.monotonic()
        agent.reaches("healthy")
        while agent.status()["counters"]["pending_windows"] > 20:
            agent.counts("accepted_requests", 10)
        memory.append(resident_kib(agent))
        finish(agent)
    return memory, reopened
