"""Compiles Wick as CMake always does, and links those objects into one static program."""

import os
import pathlib
import subprocess
import sys

from portable.recipes import RECIPES
from portable.target import JOBS, SOURCE, Target, run

FROM_PKG_CONFIG = (
    "libbpf libdeflate liblzma libnghttp2 libzstd openssl protobuf-lite re2 zlib".split()
)
LINKER_OPTIONS = [
    "--gc-sections",
    "--strip-all",
    "--build-id",
    *(f"-z{keyword}" for keyword in ("relro", "now", "pack-relative-relocs")),
    # See src/portable/no_modules.cpp.
    "--wrap=dlopen",
    "--wrap=__libc_dlopen_mode",
]


def compile_wick(target: Target, ordinary: pathlib.Path) -> pathlib.Path:
    """Gives the build folder. For this machine's processor, that is the ordinary one."""
    build = ordinary if target.is_native else target.folder / "build"
    if not (build / "packaging/parts.txt").exists():
        run("cmake", "-S", SOURCE, "-B", build, *([] if target.is_native else target.cmake_flags))
    command = ["cmake", "--build", str(build), f"--parallel={JOBS}"]
    if subprocess.call([*command, "--target", "wick", "wick_portable"], stdout=sys.stderr) != 0:
        raise SystemExit("Wick did not compile")
    return build


def link(target: Target, build: pathlib.Path, program: pathlib.Path) -> list[pathlib.Path]:
    """Gives the static libraries, other than Wick's own, that the linker took anything from."""
    parts = [pathlib.Path(x) for x in (build / "packaging/parts.txt").read_text().splitlines()]
    [portable] = [part for part in parts if part.name == "libwick_portable.a"]
    parts.remove(portable)
    libraries = run(
        *("pkg-config", "--static", "--libs-only-l", *FROM_PKG_CONFIG),
        PKG_CONFIG_PATH="",
        PKG_CONFIG_LIBDIR=f"{target.libraries}/pkgconfig",
    ).split()
    libraries += ["-lunistring", *(f"-l{recipe.library}" for recipe in RECIPES)]
    statistics = target.folder / "archives.tsv"
    run(
        *("clang++-19", *target.clang_flags, "-fuse-ld=lld", "-static-pie", "-o", program),
        *(f"-Wl,{option}" for option in LINKER_OPTIONS),
        *("-Xlinker", f"--print-archive-stats={statistics}"),
        *("-Wl,--whole-archive", portable, "-Wl,--no-whole-archive"),
        *parts,
        *libraries,
    )
    rows = [line.split("\t") for line in statistics.read_text().splitlines()[1:]]
    used = {pathlib.Path(os.path.realpath(path)) for _, taken, path in rows if taken != "0"}
    return sorted(path for path in used if not path.name.startswith("libwick_"))
