"""The language runtimes that the tests profile, which `tests/install-runtimes` installs.

The tests use the oldest and newest version of each, or every one if WICK_TEST_RUNTIMES is "all".
"""

import os
import pathlib
from typing import NamedTuple

ROOT = pathlib.Path(os.environ.get("WICK_TEST_RUNTIMES_DIR", "/var/cache/wick-runtimes"))
ALL = os.environ.get("WICK_TEST_RUNTIMES") == "all"
INSTALLED = ".wick-installed"


class Environment(NamedTuple):
    conda: tuple[str, ...]  # packages from conda-forge
    pip: tuple[str, ...] = ()
    in_ci: bool = False
    npm: tuple[str, ...] = ()  # installed in lib/node_modules


def series(package, *versions):
    """PACKAGE-VERSION for each version, oldest first."""
    ends = (versions[0], versions[-1])
    return {f"{package}-{v}": Environment((f"{package} {v}.*",), in_ci=v in ends) for v in versions}


ENVIRONMENTS = {
    **series("python", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14"),
    "python-3.13t": Environment(("python-freethreading 3.13.*",)),
    "python-3.14t": Environment(("python-freethreading 3.14.*",)),
    "apps-python": Environment(
        ("python 3.12.*", "pip"),
        ("django==5.2.7", "gunicorn==23.0.0", "numpy==2.3.4", "py-spy==0.4.1"),
    ),
    **series("openjdk", "11", "17", "21", "25"),
    "unreadable-openjdk": Environment(("openjdk 8.*",)),
    **series("nodejs", "20", "22", "24"),
    "apps-node": Environment(("nodejs 24.*",), npm=("express@5.1.0", "typescript@5.9.3")),
    "servers": Environment(
        ("python 3.12.*", "pip", "nodejs 24.*"),
        ("celery==5.5.3", "gunicorn==23.0.0", "setproctitle==1.3.7", "uvicorn==0.38.0"),
        in_ci=True,
        npm=("pm2@6.0.13",),
    ),
    "kubernetes": Environment(("kubernetes-server 1.34.*", "kubernetes-client 1.34.*")),
    "kustomize": Environment(("kustomize 5.*",), in_ci=True),
    "eslint": Environment(("nodejs 24.*",), npm=("eslint@9.38.0", "@eslint/js@9.38.0")),
}


def names(package):
    """The environments of one runtime that this run tests: "python" gives python-3.9 and so on."""
    wanted = (name for name, each in ENVIRONMENTS.items() if ALL or each.in_ci)
    return [name for name in wanted if name.startswith(f"{package}-")]


def home(name):
    group = "ci" if ENVIRONMENTS[name].in_ci else "all"
    assert (ROOT / name / INSTALLED).exists(), f"no {name}: run tests/install-runtimes {group}"
    return ROOT / name


def program(name, executable):
    return home(name) / "bin" / executable
