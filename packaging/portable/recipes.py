"""The libraries that are compiled from Debian's sources, with Debian's fixes.

Debian has no static fmt, toml++ or Zydis. Its static libcurl and libmicrohttpd need Kerberos and
p11-kit, which exist only as shared libraries.
"""

import dataclasses
import pathlib
import shlex
from collections.abc import Callable

from portable.target import JOBS, Target, run

FLAGS = (
    "-O2 -fPIC -ffunction-sections -fdata-sections -fstack-protector-strong -D_FORTIFY_SOURCE=2 "
    "-DNDEBUG -w"
)
CURL_OPTIONS = {
    "BUILD_CURL_EXE": "OFF",
    "BUILD_SHARED_LIBS": "OFF",
    "BUILD_TESTING": "OFF",
    "CURL_USE_LIBPSL": "OFF",
    "CURL_USE_LIBSSH2": "OFF",
    "CURL_USE_OPENSSL": "ON",
    "CURL_BROTLI": "OFF",
    "CURL_ZSTD": "OFF",
    "HTTP_ONLY": "ON",
    "USE_LIBIDN2": "OFF",
    "USE_NGHTTP2": "ON",
    **{f"CURL_DISABLE_{part}": "ON" for part in "ALTSVC COOKIES DOH HSTS NETRC NTLM".split()},
    # Wick finds the host's authorities when it runs.
    "CURL_CA_BUNDLE": "none",
    "CURL_CA_PATH": "none",
    # The host's openssl.cnf is for another OpenSSL, and may name modules.
    "CURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG": "ON",
    # A cross build cannot test this, and select() fails on high descriptors.
    "HAVE_POLL_FINE": "1",
}
MICROHTTPD_PARTS_LEFT_OUT = "shared https curl doc examples bauth dauth postprocessor httpupgrade"

Build = Callable[[Target, pathlib.Path, pathlib.Path], None]


@dataclasses.dataclass(frozen=True)
class Recipe:
    source: str  # Debian's source package
    library: str
    build: Build  # takes the source's folder, and the archive to write
    replaces: str = ""  # a package that is left out, for all that it depends on


def build_curl(target: Target, source: pathlib.Path, _archive: pathlib.Path) -> None:
    options = [f"-D{key}={value}" for key, value in CURL_OPTIONS.items()]
    options += ["-DCMAKE_INSTALL_PREFIX=/usr", f"-DCMAKE_INSTALL_LIBDIR=lib/{target.triplet}"]
    build = source / "static"
    run("cmake", "-S", source, "-B", build, *target.cmake_flags, *options, CFLAGS=FLAGS)
    run("ninja", "-C", build, f"-j{JOBS}", "install", DESTDIR=str(target.sysroot))


def build_microhttpd(target: Target, source: pathlib.Path, _archive: pathlib.Path) -> None:
    run(
        "./configure",
        f"--host={target.triplet}",
        "--prefix=/usr",
        f"--libdir=/usr/lib/{target.triplet}",
        "--disable-dependency-tracking",
        *(f"--disable-{part}" for part in MICROHTTPD_PARTS_LEFT_OUT.split()),
        f"CC=clang-19 {shlex.join(target.clang_flags)} -fuse-ld=lld",
        f"CFLAGS={FLAGS}",
        folder=source,
    )
    # Patches make some files look older than their inputs, and autoconf is not here.
    make = ["make", f"-j{JOBS}", f"DESTDIR={target.sysroot}", "AUTOMAKE=:", "AUTOCONF=:"]
    make += ["ACLOCAL=:", "AUTOHEADER=:"]
    run(*make, "install-pkgconfigDATA", folder=source)
    for part in ("src/include", "src/microhttpd"):
        run(*make, "install", folder=source / part)


def compiled(pattern: str, *flags: str) -> Build:
    """For a library that needs no configuring."""

    def build(target: Target, source: pathlib.Path, archive: pathlib.Path) -> None:
        compiler = ["clang-19", *target.clang_flags, *FLAGS.split(), "-Iinclude", "-Isrc"]
        run(*compiler, *flags, "-c", *sorted(source.glob(pattern)), folder=source)
        run("llvm-ar-19", "rcs", archive, *sorted(source.glob("*.o")))

    return build


RECIPES = (
    Recipe("curl", "curl", build_curl, replaces="libcurl4-openssl-dev"),
    Recipe("libmicrohttpd", "microhttpd", build_microhttpd, replaces="libmicrohttpd-dev"),
    Recipe("fmtlib", "fmt", compiled("src/format.cc", "-std=c++20")),
    Recipe("tomlplusplus", "tomlplusplus", compiled("src/toml.cpp", "-std=c++20")),
    Recipe("zydis", "Zydis", compiled("src/*.c", "-DZYDIS_STATIC_BUILD")),
    Recipe("zycore-c", "Zycore", compiled("src/*.c", "-DZYCORE_STATIC_BUILD")),
)
