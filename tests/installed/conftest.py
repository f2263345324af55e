"""The package, and a Debian to install it in. Nothing is installed on this machine itself."""

import os
import pathlib

import pytest

pytest.register_assert_rewrite("installed.machines")

from e2e.builds import Builds  # noqa: E402
from installed.machines import debian_for, packaged  # noqa: E402
from installed.named_server import named_server  # noqa: E402


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """The portable build of the program under test."""
    assert os.geteuid() == 0, "the tests of the installed program need root"
    return packaged("build-portable", "--output", tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def package(request):
    """The .deb in WICK_TEST_PACKAGE, or else one of the archive."""
    if given := os.environ.get("WICK_TEST_PACKAGE"):
        return pathlib.Path(given).resolve()
    archive = request.getfixturevalue("archive")
    return packaged("build-deb", archive.parent, archive)


@pytest.fixture(scope="session")
def rpm(archive):
    return packaged("build-rpm", archive.parent, archive)


@pytest.fixture
def server(pyroscope, tmp_path):
    """Pyroscope behind TLS, under a name that only `server.resolver` knows."""
    with named_server(pyroscope, tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def debian(package):
    return debian_for(package)


@pytest.fixture(scope="session")
def workload(tmp_path_factory):
    """Spends as many milliseconds as its argument says in main, run and checkout."""
    return Builds(tmp_path_factory.mktemp("workload")).job("checkout")


@pytest.fixture(scope="session")
def static_workload(tmp_path_factory):
    return Builds(tmp_path_factory.mktemp("static")).job("checkout", "-static")
