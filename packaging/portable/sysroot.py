"""Fills a folder with the newest libraries of this Debian release, whatever is installed here."""

import concurrent.futures
import dataclasses
import json
import os
import pathlib
import re
import shutil
import sys

from portable import recipes
from portable.apt import Apt, Package, unpack
from portable.target import DEBIAN_NAMES, JOBS, SOURCE, Target, run

FOR_CURL = ["libnghttp2-dev", "libssl-dev"]
NOT_NEEDED = re.compile(r"lib(a|hwa|l|t|ub)san\d")


@dataclasses.dataclass(frozen=True)
class Origin:
    package: Package
    notice: str  # the path of its copyright file


def development_packages() -> list[str]:
    return run(SOURCE / "packaging/install-deps", "list-libraries").split()


class Sysroot:
    """Made again whenever Debian has a newer version of anything in it."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.apt = Apt(target.folder / "apt", DEBIAN_NAMES[target.processor])
        # By the real path of a static library, and by the name of a package.
        self.origins: dict[str, Origin] = {}
        packages = self.packages()
        sources = [recipe.source for recipe in recipes.RECIPES]
        inputs = [
            *self.apt.file_names("download", *packages),
            *self.apt.file_names("source", "--only-source", *sources),
            *(pathlib.Path(each).read_text() for each in (__file__, recipes.__file__)),
            str(target.sysroot),
        ]
        record = target.sysroot / "contents.json"
        if not record.exists() or json.loads(record.read_text())["inputs"] != inputs:
            self.fill(packages)
            origins = {key: dataclasses.astuple(value) for key, value in self.origins.items()}
            record.write_text(json.dumps({"inputs": inputs, "origins": origins}))
        for key, (package, notice) in json.loads(record.read_text())["origins"].items():
            self.origins[key] = Origin(Package(*package), notice)

    def packages(self) -> list[str]:
        wanted = set(development_packages()) - {recipe.replaces for recipe in recipes.RECIPES}
        llvm = {name for name in wanted if name.startswith("llvm-")}
        gcc = run("g++", "-dumpversion").strip()
        names = self.apt.with_dependencies([*(wanted - llvm), *FOR_CURL, f"libstdc++-{gcc}-dev"])
        # Of LLVM, only the demangler is used. A native build takes this machine's.
        names += [] if self.target.is_native else llvm
        return [name for name in names if not NOT_NEEDED.match(name)]

    def fill(self, packages: list[str]) -> None:
        print(f"Fetching and compiling the libraries for {self.target.processor}", file=sys.stderr)
        root = self.target.sysroot
        # The headers keep their packages' dates, so a cross build would not see them change.
        for folder in (root, self.target.folder / "sources", self.target.folder / "build"):
            shutil.rmtree(folder, ignore_errors=True)
        for name in ("lib", "lib64"):
            (root / "usr" / name).mkdir(parents=True)
            (root / name).symlink_to(f"usr/{name}")
        with concurrent.futures.ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(self.add_package, self.apt.download(packages)))
            for link in (root / "usr").rglob("*"):
                if link.is_symlink() and (place := link.readlink()).is_absolute():
                    link.unlink()
                    link.symlink_to(os.path.relpath(root / place.relative_to("/"), link.parent))
            sources = [self.fetch_source(recipe.source) for recipe in recipes.RECIPES]
            list(pool.map(self.add_compiled, recipes.RECIPES, sources))

    def add_package(self, file: pathlib.Path) -> None:
        root = self.target.sysroot
        only = ["*Demangle*", "*/include/llvm", "*/copyright"] if "llvm" in file.name else []
        package, paths = unpack(file, root, *only)
        origin = Origin(package, str(root / "usr/share/doc" / package.name / "copyright"))
        archives = [str((root / path).resolve()) for path in paths if path.endswith(".a")]
        self.origins.update(dict.fromkeys([package.name, *archives], origin))

    def fetch_source(self, name: str) -> pathlib.Path:
        folder = self.target.folder / "sources" / name
        folder.mkdir(parents=True)
        self.apt.get("source", "--only-source", name, folder=folder)
        return next(each for each in folder.iterdir() if each.is_dir())

    def add_compiled(self, recipe: recipes.Recipe, source: pathlib.Path) -> None:
        archive = self.target.libraries / f"lib{recipe.library}.a"
        archive.unlink(missing_ok=True)
        recipe.build(self.target, source, archive)
        version = run("dpkg-parsechangelog", "--show-field=Version", folder=source).strip()
        package = Package(recipe.source, version, recipe.source, version)
        self.origins[str(archive)] = Origin(package, str(source / "debian/copyright"))
