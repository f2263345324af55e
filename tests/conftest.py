"""The built program, and the Pyroscope that the contract and end-to-end tests push to."""

import os
import pathlib
import signal
import time
from typing import Iterator

import pytest

pytest.register_assert_rewrite("program", "api", "e2e.rig")

from contract.client import Pyroscope, unique_service  # noqa: E402
from contract.queries import STORAGES  # noqa: E402
from contract.stand_in import StandIn  # noqa: E402
from contract.windows import Windows, minutes_ago  # noqa: E402
from program import Wick  # noqa: E402

SERVER = os.environ.get("WICK_TEST_PYROSCOPE_URL")

# Under nohup, the programs that the tests hang up on would inherit its deafness.
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def cli(tmp_path: pathlib.Path) -> Wick:
    return Wick(tmp_path)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marked = metafunc.definition.get_closest_marker("each_storage")
    if marked and "pyroscope" in metafunc.fixturenames and not SERVER:
        metafunc.parametrize("pyroscope", STORAGES, indirect=True)


def made_ready(server: Pyroscope) -> Pyroscope:
    """Dual storage reads v2 data from its oldest compacted profile, sought once a minute."""
    seed, deadline = unique_service(), time.monotonic() + 180
    while server.storage == "v1-v2-dual" and not server.stacks(seed):
        assert time.monotonic() < deadline
        Windows(seed).add(minutes_ago(58), {"main": 1}).push(server)
    return server


@pytest.fixture(scope="session")
def pyroscope(request: pytest.FixtureRequest) -> Iterator[Pyroscope]:
    """The server at WICK_TEST_PYROSCOPE_URL, or else a stand-in on loopback.

    A real one keeps data between runs, so name each service with `unique_service`.
    """
    if SERVER:
        yield made_ready(Pyroscope(SERVER))
    else:
        with StandIn() as stand_in:
            stand_in.reader.storage = getattr(request, "param", "v2")
            yield made_ready(Pyroscope(stand_in.url))
