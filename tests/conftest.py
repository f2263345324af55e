"""The built program, and the Pyroscope that the contract and end-to-end tests push to."""

import os
import pathlib
import signal
from typing import Iterator

import pytest

pytest.register_assert_rewrite("program", "api")

from contract.client import Pyroscope  # noqa: E402
from contract.stand_in import StandIn  # noqa: E402
from program import Wick  # noqa: E402

# Under nohup, the programs that the tests hang up on would inherit its deafness.
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def cli(tmp_path: pathlib.Path) -> Wick:
    return Wick(tmp_path)


@pytest.fixture(scope="session")
def pyroscope() -> Iterator[Pyroscope]:
    """The server at WICK_TEST_PYROSCOPE_URL, or else a stand-in on loopback.

    A real one keeps data between runs, so name each service with `unique_service`.
    """
    if url := os.environ.get("WICK_TEST_PYROSCOPE_URL"):
        yield Pyroscope(url)
    else:
        with StandIn() as stand_in:
            yield Pyroscope(stand_in.url)
