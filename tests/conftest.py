"""The Pyroscope that the contract and end-to-end tests push to."""

import os
from typing import Iterator

import pytest

from contract.client import Pyroscope
from contract.stand_in import StandIn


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
