"""What a profiler and its child processes cost, read from outside."""

import array
import contextlib
import ctypes
import functools
import itertools
import os
import pathlib
import platform
import re
import struct
import time

MIB = 1 << 20
PAGE = os.sysconf("SC_PAGE_SIZE")
LIBC = ctypes.CDLL(None, use_errno=True)
LOOKUP, NEXT_KEY, FD_BY_ID, ENABLE_STATS = 1, 4, 14, 32
ARRAY, PER_CPU_ARRAY, ARRAY_OF_MAPS, HASH_OF_MAPS, RING_BUFFER = 2, 6, 12, 13, 27
PERF_EVENT_PROGRAM = 7


def bpf(command, layout, *fields):
    attributes = ctypes.create_string_buffer(struct.pack(layout, *fields), 128)
    return LIBC.syscall(
        {"x86_64": 321, "aarch64": 280}[platform.machine()], command, attributes, 128
    )


@contextlib.contextmanager
def closing(fd):
    if fd < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    try:
        yield fd
    finally:
        os.close(fd)


def timing_bpf():
    """The kernel times BPF programs for as long as this descriptor is open."""
    return closing(bpf(ENABLE_STATS, "I", 0))


def read(path):
    try:
        return pathlib.Path(path).read_text()
    except OSError:
        return ""


def numbers(path):
    return {name: int(value) for name, value in re.findall(r"^(\w+):\s+(\d+)", read(path), re.M)}


def tasks(pid):
    return pathlib.Path(f"/proc/{pid}/task").glob("*")


def family(pid):
    children = [int(each) for task in tasks(pid) for each in read(task / "children").split()]
    return [pid, *itertools.chain.from_iterable(map(family, children))]


def cpu_seconds(root):
    total = 0
    for pid in family(root):
        with contextlib.suppress(OSError, IndexError):
            total += time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid
            reaped = read(f"/proc/{pid}/stat").rsplit(")", 1)[1].split()[13:15]
            total += sum(map(int, reaped)) / os.sysconf("SC_CLK_TCK")
    return total


@functools.cache
def wake_ups_by_task(root):
    """Keeps the last count of a task that has ended, as helpers do, so that the sum never falls."""
    return {}


def wake_ups(root):
    counts = wake_ups_by_task(root)
    for task in (task for pid in family(root) for task in tasks(pid)):
        counts[task] = numbers(task / "status").get("voluntary_ctxt_switches", counts.get(task, 0))
    return sum(counts.values())


def descriptors(pid):
    return [numbers(path) for path in pathlib.Path(f"/proc/{pid}/fdinfo").iterdir()]


def bpf_time(pid):
    """Seconds in all programs, and how often a timer ran one."""
    programs = {each["prog_id"]: each for each in descriptors(pid) if "run_cnt" in each}.values()
    ticks = sum(each["run_cnt"] for each in programs if each["prog_type"] == PERF_EVENT_PROGRAM)
    return sum(each["run_time_ns"] for each in programs) / 1e9, ticks


def maps_of(pid):
    return {each["map_id"]: each for each in descriptors(pid) if "map_type" in each}


def keys(fd, size):
    key, previous = ctypes.create_string_buffer(size), 0
    while bpf(NEXT_KEY, "I4xQQ", fd, previous, ctypes.addressof(key)) == 0:
        previous = ctypes.addressof(key)
        yield key


def open_map(number):
    return closing(bpf(FD_BY_ID, "I", number))


def map_bytes(pid):
    maps = maps_of(pid)
    inner = ctypes.c_uint32()
    for outer in [m for m in maps.values() if m["map_type"] in (ARRAY_OF_MAPS, HASH_OF_MAPS)]:
        with open_map(outer["map_id"]) as fd:
            for key in keys(fd, outer["key_size"]):
                if bpf(LOOKUP, "I4xQQ", fd, ctypes.addressof(key), ctypes.addressof(inner)) == 0:
                    with contextlib.suppress(FileNotFoundError), open_map(inner.value) as inner_fd:
                        maps[inner.value] = numbers(f"/proc/self/fdinfo/{inner_fd}")
    return sum(each["memlock"] for each in maps.values())


def map_entries(pid):
    """In the maps that can grow."""
    total = 0
    for each in maps_of(pid).values():
        if each["map_type"] not in (ARRAY, PER_CPU_ARRAY, ARRAY_OF_MAPS, RING_BUFFER):
            with open_map(each["map_id"]) as fd:
                total += sum(1 for _ in keys(fd, each["key_size"]))
    return total


def resident_areas(pid):
    """Start, end, resident bytes, and whether it is a BPF map."""
    pattern = r"^([0-9a-f]+)-([0-9a-f]+) (.*)\n(?:.*\n)*?Rss:\s+(\d+)"
    for start, end, rest, kib in re.findall(pattern, read(f"/proc/{pid}/smaps"), re.M):
        if kib != "0":
            yield int(start, 16), int(end, 16), int(kib) << 10, rest.endswith("bpf-map")


def resident_bytes(root):
    """Each page once, however many of the processes map it. BPF maps are left out."""
    frames = set()
    for pid in family(root):
        with contextlib.suppress(OSError), closing(os.open(f"/proc/{pid}/pagemap", 0)) as fd:
            for start, end, _, is_map in resident_areas(pid):
                if not is_map:
                    words = os.pread(fd, (end - start) // PAGE * 8, start // PAGE * 8)
                    frames.update(w % (1 << 55) for w in array.array("Q", words) if w >> 63)
    return len(frames) * PAGE


def memory_mib(root):
    return (resident_bytes(root) + map_bytes(root)) / MIB


def peak_mib(root):
    """An upper bound: it adds each process's own peak, and counts shared pages in each."""
    peaks = sum(numbers(f"/proc/{pid}/status").get("VmHWM", 0) << 10 for pid in family(root))
    mapped = sum(size for _, _, size, is_map in resident_areas(root) if is_map)
    return (peaks - mapped + map_bytes(root)) / MIB
