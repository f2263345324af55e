"""The machines that the tests emulate, and where tests/install-guests keeps their parts."""

import dataclasses
import os
import pathlib

ROOT = pathlib.Path(os.environ.get("WICK_TEST_GUESTS_DIR", "/var/cache/wick-guests"))
SYSROOT = ROOT / "arm64-sysroot"


@dataclasses.dataclass(frozen=True)
class Machine:
    processor: str  # as Debian calls it
    linux: str
    release: str = ""
    package: str = ""  # which only names the one that holds the kernel
    in_ci: bool = False
    page_kib: int = 4
    image: str = ""  # for a kernel that is not Debian's

    @property
    def name(self):
        return f"{self.processor}-{self.linux}"

    @property
    def kernel(self):
        return pathlib.Path(self.image or ROOT / f"{self.name}.vmlinuz")

    @property
    def modules(self):
        return ROOT / f"{self.name}.modules"


MACHINES = [
    Machine("amd64", "5.10", "bullseye", "linux-image-cloud-amd64", in_ci=True),
    Machine("amd64", "6.1", "bookworm", "linux-image-cloud-amd64", in_ci=True),
    Machine("amd64", "6.12", "trixie", "linux-image-cloud-amd64"),
    Machine("arm64", "5.10", "bullseye", "linux-image-cloud-arm64"),
    Machine("arm64", "6.1", "bookworm", "linux-image-cloud-arm64"),
    Machine("arm64", "6.12-16k", "trixie", "linux-image-arm64-16k", page_kib=16),
]


def chosen():
    """By WICK_TEST_GUESTS: `ci`, `all`, or names separated by spaces."""
    wanted = os.environ.get("WICK_TEST_GUESTS", "ci").split()
    if wanted in (["ci"], ["all"]):
        return [machine for machine in MACHINES if machine.in_ci or wanted == ["all"]]
    by_name = {machine.name: machine for machine in MACHINES}
    if not wanted or not set(wanted) <= set(by_name):
        raise SystemExit(f"WICK_TEST_GUESTS takes ci, all, or some of: {' '.join(by_name)}")
    return [by_name[name] for name in wanted]
