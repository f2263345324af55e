"""These tests load real eBPF. Where they cannot, they fail: none is ever skipped."""

import contextlib
import os
import pathlib
import shutil
import tempfile
import uuid

import pytest

pytest.register_assert_rewrite("e2e.agents", "e2e.outages")
pytest.register_assert_rewrite("e2e.jvm_checks", "e2e.node_checks", "e2e.language_checks")

from contract.stand_in import StandIn  # noqa: E402
from e2e.agents import Agent  # noqa: E402
from e2e.builds import Builds  # noqa: E402
from e2e.hosts import Host  # noqa: E402
from e2e.rig import running, wait_for  # noqa: E402
from e2e.services import QUIET  # noqa: E402


@pytest.fixture(scope="session")
def public_folder():
    """A folder that other users can enter, which pytest's own are not."""
    assert os.geteuid() == 0, "the end-to-end tests need root"
    folder = pathlib.Path(tempfile.mkdtemp(prefix="wick-e2e-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def build(public_folder):
    return Builds(public_folder)


@pytest.fixture
def agent(build, tmp_path):
    """Not yet running. Its scope is a process that uses a tenth of a core."""
    with running(build.native("pulse.c"), 1000) as workload:
        yield Agent(tmp_path, pid=workload.pid)


@pytest.fixture
def start():
    """Starts quiet commands, which end with the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *command, **options: stack.enter_context(
            running(*command, **{**QUIET, **options})
        )


@pytest.fixture
def server():
    """A stand-in of the test's own, which can list what it was sent."""
    with StandIn() as started:
        yield started


@pytest.fixture
def host(tmp_path, server, cgroup):
    return Host(tmp_path, server, cgroup)


@pytest.fixture
def cgroup():
    """Makes cgroups below a new one of the test's own, in the hierarchy mounted at `mount`."""
    made = []
    unique = f"wick-test-{uuid.uuid4().hex[:8]}"

    def make(mount, *names):
        path = pathlib.Path(mount)
        for name in (unique, *names):
            path = path / name
            if not path.exists():
                path.mkdir()
                made.append(path)
        return path

    def removed(path):
        with contextlib.suppress(OSError):
            path.rmdir()
        return not path.exists()

    yield make
    for path in reversed(made):
        wait_for(lambda: removed(path), f"{path} to empty")
