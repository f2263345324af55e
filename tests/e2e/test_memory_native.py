"""`alloc` and `inuse` from probes on malloc, against what the programs asked for."""

import json
import shutil

import pytest

from e2e import runtimes
from e2e.memory import MIB, check_blocks, record_memory
from e2e.rig import wick

# Sampling is stratified, so a total is off by at most 32 KiB for each thread, and the libraries
# allocate under 100 KiB themselves. One function's share is left to chance: the noisiest here, the
# leak in C++, has a standard deviation under 1.7%, so that 10% is nearly six of them.
TOTAL_ERROR = 384 << 10

ALLOCATORS = {
    "glibc": ("gcc",),
    "glibc-static": ("gcc", "-static"),
    "musl": ("musl-gcc",),
    "jemalloc": ("gcc", "-l:libjemalloc.so.2"),
}
if runtimes.ALL:
    ALLOCATORS |= {
        "musl-static": ("musl-gcc", "-static"),
        "jemalloc-linked-in": ("gcc", "-l:libjemalloc_pic.a", "-lm"),
        "tcmalloc": ("gcc", "-l:libtcmalloc_minimal.so.4"),
        "mimalloc": ("gcc", "-l:libmimalloc.so.2"),
    }


@pytest.fixture(params=["c++", "rust"])
def hoard(request, build):
    """Its command, and the names of the function that leaks and of the one that churns."""
    if request.param == "rust":
        return [build.rust(shutil.which("rustc"), name="hoard")], "hoard::leak", "hoard::churn"
    return [build.native("hoard.cpp", compiler="g++"), 1000, 4], "leak", "churn"


def test_the_leak_is_in_inuse_although_the_program_ends(hoard):
    command, leak, churn = hoard
    recording = record_memory("inuse", "--", *command)
    asked = json.loads(recording.printed)
    assert recording.bytes_in(leak) == pytest.approx(asked["leak"], rel=0.1), recording.profile
    assert recording.bytes_in(churn) == 0
    assert "slower" in recording.log


def test_the_churn_is_on_top_in_alloc(hoard):
    command, leak, churn = hoard
    recording = record_memory("alloc", "--", *command)
    asked = json.loads(recording.printed)
    assert recording.bytes_in(churn) == pytest.approx(asked["churn"], rel=0.1), recording.profile
    assert recording.bytes_in(leak) == pytest.approx(asked["leak"], rel=0.1), recording.profile
    assert recording.profile.total == pytest.approx(sum(asked.values()), abs=TOTAL_ERROR)


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_every_way_to_allocate_counts_once(build, allocator):
    compiler, *flags = ALLOCATORS[allocator]
    program = build.native("blocks.c", *flags, compiler=compiler)
    # Through a shell, so that the process is found as it starts.
    recording = record_memory("inuse", "--", "sh", "-c", f"{program} wait; :")
    check_blocks(recording.profile.of("blocks"))


def test_an_exception_passes_through_a_probed_function(build):
    """jemalloc has an operator new of its own, which jumps to another probed function."""
    program = build.native("hoard.cpp", "-l:libjemalloc.so.2", compiler="g++")
    recording = record_memory("alloc", "--", program, 1000, env={"HOARD_THROWS": "1"})
    asked = json.loads(recording.printed)
    assert recording.bytes_in("ask_too_much") < MIB
    assert recording.profile.total == pytest.approx(sum(asked.values()), abs=TOTAL_ERROR)


def test_a_program_with_no_symbols_for_malloc_gives_the_reason(build):
    program = build.native("hoard.cpp", "-static", "-s", compiler="g++")
    done = wick("record", "--config=", "--type", "inuse", "--", "timeout", 0.7, program, 0)
    assert "no malloc was found" in done.stderr and "unstripped" in done.stderr
