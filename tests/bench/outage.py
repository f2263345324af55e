"""A ten-minute outage of the server, with two kill -9s of the agent. Run it as root:

    PYTHONPATH=tests /usr/bin/python3 tests/bench/outage.py [SECONDS]

The server is the tests' stand-in, behind a port that is closed for the outage. Windows are 2 s, so
the backlog is as long as that of 75 minutes at the default interval.
"""

import pathlib
import sys
import tempfile

from contract.client import Pyroscope
from contract.stand_in import StandIn
from e2e.agents import Agent
from e2e.builds import Builds
from e2e.outages import Door, assert_each_window_arrived_once, ride_out
from e2e.rig import running

MOST_GROWTH_KIB = 1024


def main(seconds: float) -> None:
    with tempfile.TemporaryDirectory() as name, StandIn() as server:
        folder = pathlib.Path(name)
        workload = Builds(folder).native("pulse.c")
        with running(workload, 100) as process, Door(Pyroscope(server.url)) as door:
            agent = Agent(folder, pid=process.pid, interval="2s", rate=199)
            memory, reopened = ride_out(agent, door, seconds)
        delivered = assert_each_window_arrived_once(agent, server)
        print(agent.log)
        print(f"{len(agent.windows())} windows stored; the {delivered} with samples arrived once")
        print(f"caught up {server.stored()[-1].arrived - reopened:.0f} s after the port reopened")
        print(f"resident KiB, from the second restart to the catch-up: {memory}")
        assert max(memory) - memory[0] < MOST_GROWTH_KIB, "memory grew"


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 600)
