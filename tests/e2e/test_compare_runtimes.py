"""The maintainer's command for a new release."""

import pathlib
import subprocess

import pytest

from e2e import runtimes
from e2e.jvm_programs import home

COMPARE = pathlib.Path(__file__).parents[1] / "compare-runtimes"


def compare(old, new):
    done = subprocess.run([COMPARE, old, new], capture_output=True, text=True)
    return done.returncode, done.stdout.partition("It does not read")[0]


@pytest.mark.parametrize("runtime", ["node", "java"])
def test_it_leads_with_the_changes_that_wick_reads(runtime):
    if runtime == "node":
        old, new = (runtimes.program(f"nodejs-{each}", "node") for each in (18, 26))
    else:
        old, new = (home(f"openjdk-{each}") / "bin/java" for each in (8, 27))
    status, read = compare(old, new)
    assert status == 1
    assert {"node": "+frametype_IrregexpFrame ", "java": "-CodeCache::_heap "}[runtime] in read


def test_a_release_does_not_differ_from_itself():
    python = runtimes.program("python-3.15", "python")
    assert compare(python, python) == (0, "Nothing differs.\n")
