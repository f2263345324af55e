import pathlib
from typing import Any, Callable, Iterator, Sequence

import pytest

from contract.client import Pyroscope, unique_service
from contract.gateway import Gateway
from contract.pusher import Pusher
from contract.stand_in import StandIn


@pytest.fixture
def service() -> str:
    return unique_service()


@pytest.fixture(params=["push", "ingest"])
def protocol(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture
def gateway(pyroscope: Pyroscope) -> Iterator[Gateway]:
    with Gateway(pyroscope) as started:
        yield started


@pytest.fixture
def own_server() -> Iterator[StandIn]:
    """A stand-in whose limits the test may change, even where the others use a real server."""
    with StandIn() as started:
        yield started


@pytest.fixture
def start(tmp_path: pathlib.Path) -> Iterator[Callable[..., Pusher]]:
    """Starts delivery with the given options. All runs of one test share a state directory."""
    started = []

    def start_one(wrapper: Sequence[str] = (), **options: Any) -> Pusher:
        started.append(Pusher({"state_dir": str(tmp_path / "state"), **options}, wrapper))
        return started[-1]

    yield start_one
    for pusher in started:
        pusher.kill()
