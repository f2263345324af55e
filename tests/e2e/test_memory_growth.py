"""`memory-growth`, against what the kernel says that the process gained."""

import pytest

from e2e.builds import WORKLOADS
from e2e.memory import MIB, record_memory


@pytest.fixture(scope="module")
def pages(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    return record_memory("memory-growth", "--", build.native("pages.c"), cwd=folder)


def gained(pages, way):
    return int(dict(line.split() for line in pages.printed.splitlines())[way])


@pytest.mark.parametrize(
    "way",
    [
        "write_small_pages",
        "write_huge_pages",
        "write_shared_pages",
        "populate",
        "read_into_fresh_pages",
    ],
)
def test_new_memory_counts_at_its_size(pages, way):
    assert gained(pages, way) >= 63 * MIB
    assert pages.bytes_in(way) == pytest.approx(gained(pages, way), rel=0.15), pages.profile


@pytest.mark.parametrize("way", ["read_zero_pages", "hit_a_guard_page", "use_a_file"])
def test_faults_that_add_no_memory_do_not_count(pages, way):
    # A file in a tmpfs is shared memory.
    expected = pytest.approx(gained(pages, way), rel=0.15, abs=4 * MIB)
    assert pages.bytes_in(way) == expected, pages.profile


def test_a_python_leak_is_under_its_function():
    script = WORKLOADS / "python/hoard.py"
    recording = record_memory("memory-growth", "--", "/usr/bin/python3", script, 200_000)
    growth = int(recording.printed)
    found = recording.bytes_in("main (hoard.py)", "remember (hoard.py)")
    print(f"\nRSS grew by {growth}; {found} in the leak, {recording.profile.total} in all")
    assert growth > 50 * MIB
    assert found == pytest.approx(growth, rel=0.15), recording.profile
    assert recording.bytes_in("render (hoard.py)") < growth / 20
