"""`wick check`, with its defaults, on recordings of a real program."""

import itertools
import json
import os
import subprocess

import pytest

from e2e.rig import BUILD, REPOSITORY, wick

# Enough samples that doubling a tenth is four deviations over the limit.
RATE = 4999


@pytest.fixture(scope="module")
def recording(build, public_folder):
    def record(name, *flags):
        program = build.native("orders.c", *flags)
        path = public_folder / f"orders-{name}.pb.gz"
        done = wick("record", "--rate", RATE, "-o", path, "--", program)
        assert done.returncode == 0, done.stderr
        return path

    return record


@pytest.fixture(scope="module")
def unchanged(recording):
    return [recording(run) for run in range(5)]


def check(base, new):
    done = wick("check", "--json", "--base", base, "--new", new)
    return done.returncode, json.loads(done.stdout)


def test_a_function_that_doubles_from_a_tenth_is_caught(recording, unchanged):
    status, answer = check(unchanged[0], recording("doubled", "-DFACTOR=2"))
    assert status == 6, answer
    (found,) = answer["data"]["regressions"]
    assert found["name"] == "checksum"
    assert 7 < found["base_percent"] < 13 and 15 < found["new_percent"] < 22


def test_twenty_comparisons_with_itself_raise_no_alarm(unchanged):
    answers = [check(base, new) for base, new in itertools.permutations(unchanged, 2)]
    assert [status for status, _ in answers] == [0] * 20, answers


def test_the_example_pipeline_fails_on_the_slower_build(build, tmp_path):
    programs = build.native("orders.c"), build.native("orders.c", "-DFACTOR=6")
    done = subprocess.run(
        [REPOSITORY / "examples/ci/check-profile", *programs],
        cwd=tmp_path,
        env={"PATH": f"{BUILD}:{os.defpath}", "WICK_CONFIG": os.devnull},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 6 and "checksum" in done.stdout, done.stderr


def test_an_optimisation_passes_and_is_named(recording, unchanged):
    status, answer = check(recording("slow", "-DFACTOR=6"), unchanged[0])
    (found,) = answer["data"]["verdict"]["findings"]
    assert (status, found["name"], found["trend"]) == (0, "checksum", "shrank"), answer


def test_a_stripped_program_whose_code_only_moved_passes(recording):
    moved = recording("moved", "-s", "-falign-functions=256")
    status, answer = check(recording("stripped", "-s"), moved)
    (warning,) = answer["data"]["metadata"]["new"]["warnings"]
    assert status == 0 and "orders has no function names" in warning, answer
