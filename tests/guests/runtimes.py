"""Debian's JDKs and builds of Node.js for arm64 guests, and where tests/install-guests keeps them.

CI runs one of each, and WICK_TEST_RUNTIMES=all every one.
"""

import dataclasses

from e2e.runtimes import ALL
from guests.machines import ROOT


@dataclasses.dataclass(frozen=True)
class Runtime:
    name: str
    release: str  # of Debian
    in_ci: bool = False

    @property
    def is_java(self):
        return self.name.startswith("openjdk-")

    @property
    def version(self):
        return int(self.name.partition("-")[2])

    @property
    def package(self):
        return f"{self.name}-jre-headless" if self.is_java else "nodejs"

    @property
    def tree(self):
        """The package and what it depends on, as a root file system."""
        return ROOT / f"arm64-{self.name}"


RUNTIMES = [
    Runtime("openjdk-11", "bullseye"),
    Runtime("openjdk-17", "bookworm"),
    Runtime("openjdk-21", "trixie"),
    Runtime("openjdk-25", "trixie", in_ci=True),
    Runtime("nodejs-20", "trixie", in_ci=True),
    Runtime("nodejs-24", "forky"),
]


def chosen():
    return [each for each in RUNTIMES if each.in_ci or ALL]
