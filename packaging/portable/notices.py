"""Lists the libraries that are in the program, and gathers their licences."""

import pathlib
import re
import shutil

from portable.apt import installed
from portable.sysroot import Origin, Sysroot, development_packages
from portable.target import DEBIAN_NAMES, run

# By Debian's source package, less any number at its end. Where a library offers a choice, this is
# the one that Wick takes. A library that is missing here stops the build.
LICENCES = {
    "abseil": "Apache-2.0",
    "cli": "BSD-3-Clause",
    "curl": "curl",
    "elfutils": "LGPL-3.0-or-later",
    "fmtlib": "MIT",
    "gcc": "GPL-3.0-or-later WITH GCC-exception-3.1",
    "glibc": "LGPL-2.1-or-later",
    "libbpf": "BSD-2-Clause",
    "libdeflate": "MIT",
    "libmicrohttpd": "LGPL-2.1-or-later",
    "libunistring": "LGPL-3.0-or-later",
    "libzstd": "BSD-3-Clause",
    "llvm-toolchain": "Apache-2.0 WITH LLVM-exception",
    "nghttp": "MIT",
    "nlohmann-json": "MIT",
    "openssl": "Apache-2.0",
    "protobuf": "BSD-3-Clause",
    "re": "BSD-3-Clause",
    "robin-map": "MIT",
    "tl-expected": "CC0-1.0",
    "tomlplusplus": "MIT",
    "xz-utils": "public domain, or 0BSD from 5.6",
    "zlib": "Zlib",
    "zycore-c": "MIT",
    "zydis": "MIT",
}
COMMON = pathlib.Path("/usr/share/common-licenses")


def installed_origin(name: str) -> Origin:
    return Origin(installed(name), f"/usr/share/doc/{name}/copyright")


def origins_of(sysroot: Sysroot, archives: list[pathlib.Path]) -> list[Origin]:
    """One for each source package: of the archives, and of the libraries that are all headers."""
    origins = []
    for archive in archives:
        origin = sysroot.origins.get(str(archive))
        origins.append(origin or installed_origin(run("dpkg", "-S", archive).partition(":")[0]))
    for name in development_packages():
        if not re.search(r"\.(a|so)$", run("dpkg", "--listfiles", name), re.MULTILINE):
            native = sysroot.target.is_native
            origins.append(installed_origin(name) if native else sysroot.origins[name])
    by_source = {origin.package.source: origin for origin in origins}
    return [by_source[source] for source in sorted(by_source)]


def licence_of(origin: Origin) -> str:
    source = origin.package.source
    licence = LICENCES.get(re.sub(r"-?\d+$", "", source))
    if licence is None:
        raise SystemExit(f"Read {origin.notice}, and add {source} to {__file__}")
    return licence


def fetch_sources(sysroot: Sysroot, origins: list[Origin], folder: pathlib.Path) -> None:
    """Those that must go with the program, at the very versions that are in it."""
    packages = [each.package for each in origins if licence_of(each).startswith("LGPL")]
    names = [f"{package.source}={package.source_version}" for package in packages]
    folder.mkdir(parents=True, exist_ok=True)
    sysroot.apt.get("source", "--only-source", "--download-only", *names, folder=folder)


def write(sysroot: Sysroot, origins: list[Origin], folder: pathlib.Path) -> None:
    """The list has the form of dpkg's status file, which vulnerability scanners read."""
    (folder / "common").mkdir()
    paragraphs = []
    for origin in origins:
        package, licence = origin.package, licence_of(origin)
        paragraphs.append(
            f"Package: {package.name}\nStatus: install ok installed\nVersion: {package.version}\n"
            f"Architecture: {DEBIAN_NAMES[sysroot.target.processor]}\n"
            f"Source: {package.source} ({package.source_version})\nLicense: {licence}\n"
        )
        shutil.copyfile(origin.notice, folder / package.source)
        notice = pathlib.Path(origin.notice).read_text(errors="replace")
        for name in re.findall(rf"{COMMON}/([\w.-]*\w)", notice):
            if (COMMON / name).exists():
                shutil.copyfile(COMMON / name, folder / "common" / name)
    # LGPL-3 is written as additions to this one.
    shutil.copyfile(COMMON / "GPL-3", folder / "common/GPL-3")
    (folder / "libraries").write_text("\n".join(paragraphs))
