"""The package, and a Debian to install it in. Nothing is installed on this machine itself."""

import os
import pathlib
import re

import pytest

pytest.register_assert_rewrite("e2e.rig", "installed.machines")

from e2e.builds import Builds  # noqa: E402
from e2e.rig import BUILD, REPOSITORY  # noqa: E402
from installed.machines import bootstrap, output  # noqa: E402


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """The one in WICK_TEST_PACKAGE, or else one of the program under test."""
    assert os.geteuid() == 0, "the tests of the installed program need root"
    if given := os.environ.get("WICK_TEST_PACKAGE"):
        return pathlib.Path(given).resolve()
    folder = tmp_path_factory.mktemp("dist")
    environment = {**os.environ, "WICK_BUILD_DIR": str(BUILD)}
    return pathlib.Path(output(REPOSITORY / "packaging/build-deb", folder, env=environment))


@pytest.fixture(scope="session")
def debian(package):
    """A root with systemd and only what the package depends on. Tests leave it unchanged."""
    depends = output("dpkg-deb", "--field", package, "Depends")
    return bootstrap({"systemd", *re.findall(r"(?:^|, )([^ ,]+)", depends)})


@pytest.fixture(scope="session")
def workload(tmp_path_factory):
    """Spends as many milliseconds as its argument says in main, run and checkout."""
    return Builds(tmp_path_factory.mktemp("workload")).job("checkout")
