"""The processor that is built for, and where its libraries are."""

import dataclasses
import os
import pathlib
import platform
import shlex
import subprocess

SOURCE = pathlib.Path(__file__).resolve().parents[2]
DEBIAN_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}
JOBS = len(os.sched_getaffinity(0))

Word = str | pathlib.Path


def run(*command: Word, folder: pathlib.Path | None = None, **variables: str) -> str:
    """Shows what the command printed only if it fails."""
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode != 0:
        raise SystemExit(f"{done.stdout}\nThis failed: {shlex.join(map(str, command))}")
    return done.stdout


@dataclasses.dataclass(frozen=True)
class Target:
    processor: str  # as `uname -m` prints it
    folder: pathlib.Path

    @property
    def is_native(self) -> bool:
        return self.processor == platform.machine()

    @property
    def triplet(self) -> str:
        return f"{self.processor}-linux-gnu"

    @property
    def sysroot(self) -> pathlib.Path:
        return self.folder / "sysroot"

    @property
    def libraries(self) -> pathlib.Path:
        return self.sysroot / "usr/lib" / self.triplet

    @property
    def clang_flags(self) -> list[str]:
        root = self.sysroot
        return [f"--target={self.triplet}", f"--sysroot={root}", f"--gcc-toolchain={root}/usr"]

    @property
    def cmake_flags(self) -> list[str]:
        return [
            "-GNinja",
            f"--toolchain={SOURCE}/packaging/portable/toolchain.cmake",
            f"-DCMAKE_SYSROOT={self.sysroot}",
            f"-DCMAKE_SYSTEM_PROCESSOR={self.processor}",
        ]
