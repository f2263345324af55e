"""Names that the linker has merged, or that lie in another file."""

import re
import shutil
import subprocess

import pytest

from e2e.builds import WORKLOADS
from e2e.rig import profile_of, record

FOLDING = ("-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all")
EITHER = "archive|encrypt_rows [identical code]"


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize("debug", ["-g", "-gdwarf-4", "-g0"])
def test_folded_functions_are_told_apart_or_named_together(build, compiler, debug):
    profile = profile_of(build.native("twins.c", debug, *FOLDING, compiler=compiler), seconds=0.3)
    direct = EITHER if debug == "-g0" else "encrypt_rows"
    profile.through("directly").require(0.98, "main", "directly", direct)
    profile.through("by_pointer").require(0.98, "main", "by_pointer", EITHER)


@pytest.mark.parametrize("place", ["as built", "beside", "package"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_split_dwarf_gives_inlined_frames(compiler, version, place, tmp_path):
    (objects := tmp_path / "objects").mkdir()
    (objects / "first.cpp").write_text("int first(int a) { return a / 3; }")
    sources = ["first.cpp", WORKLOADS / "native/table.cpp"]
    subprocess.run([compiler, "-O2", version, "-gsplit-dwarf", "-c", *sources], cwd=objects)
    program = tmp_path / "table"
    subprocess.run([compiler, "first.o", "table.o", "-o", program], cwd=objects, check=True)
    if place == "beside":
        shutil.copy(objects / "table.dwo", tmp_path)
    if place == "package":
        pack = ["llvm-dwp-19", "first.dwo", "table.dwo", "-o", f"{program}.dwp"]
        subprocess.run(pack, cwd=objects, check=True)
    if place != "as built":
        shutil.rmtree(objects)
    profile = profile_of(program, seconds=0.3)
    assert profile.share("main", "db::Table::scan", "db::Table::match", "burn") > 0.1, profile


def test_a_split_unit_of_another_build_is_not_used(tmp_path):
    def compile_as(name):
        command = ["gcc", "-O2", "-g", "-gsplit-dwarf", f"-Dburn={name}", "-c", "-o", "job.o"]
        subprocess.run([*command, "-DWORK=job", WORKLOADS / "native/job.c"], cwd=tmp_path)

    compile_as("burn")
    subprocess.run(["gcc", "job.o", "-o", "job"], cwd=tmp_path, check=True)
    assert record("--", tmp_path / "job", 100).share("job", "burn") > 0.5
    compile_as("other")
    profile = record("--", tmp_path / "job", 100)
    assert profile.share("main", "run", "job") > 0.5 and profile.share("other") == 0


def test_a_debug_file_on_a_mount_that_went_with_its_process(build, tmp_path):
    program = shutil.copy(build.job("hidden", "-g"), tmp_path)
    notes = subprocess.check_output(["readelf", "-n", program], text=True)
    head, rest = re.search(r"Build ID: (..)(\w+)", notes).groups()
    (folder := tmp_path / "debug/.build-id" / head).mkdir(parents=True)
    subprocess.run(["objcopy", "--only-keep-debug", program, folder / f"{rest}.debug"], check=True)
    subprocess.run(["strip", program], check=True)
    script = f"mount --bind {tmp_path}/debug /usr/lib/debug && exec {program} 300"
    assert record("--", "unshare", "-m", "sh", "-c", script).share("main", "run", "hidden") > 0.8
