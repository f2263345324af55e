"""What eu-stack and addr2line say of the addresses that Wick sampled."""

import contextlib
import ctypes
import functools
import json
import os
import pathlib
import re
import signal
import subprocess
import time

from e2e.rig import BUILD, wait_for

PTRACE_CONT, PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 7, 17, 0x4206, 0x4207
WAIT_ALL = 0x40000000
LIBC = ctypes.CDLL(None, use_errno=True)


@contextlib.contextmanager
def sampling(pid, rate):
    """Fills the dictionary that it yields when the block ends."""
    tool = [BUILD / "tests/bin/sample_addresses", str(pid), str(rate)]
    with subprocess.Popen(tool, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as sampler:
        assert sampler.stdout.readline() == b"ready\n"
        found = {}
        yield found
        found.update(json.loads(sampler.communicate()[0]))


def state_of(tid):
    return pathlib.Path(f"/proc/{tid}/stat").read_text().rsplit(")", 1)[1].split()[0]


def threads_under(pid):
    for task in pathlib.Path(f"/proc/{pid}/task").iterdir():
        yield pid, int(task.name)
        for child in (task / "children").read_text().split():
            yield from threads_under(int(child))


@contextlib.contextmanager
def stopped_while_busy(root):
    """Stops a running thread of this process or a descendant, and gives (pid, tid)."""

    def stop_one():
        with contextlib.suppress(OSError):
            for pid, tid in threads_under(root):
                if state_of(tid) == "R":
                    os.kill(pid, signal.SIGSTOP)
                    tids = os.listdir(f"/proc/{pid}/task")
                    wait_for(lambda: all(state_of(each) in "TZ" for each in tids), "the stop")
                    return (pid, tid) if state_of(tid) == "T" else None

    pid, tid = wait_for(stop_one, "a busy thread")
    try:
        yield pid, tid
    finally:
        os.kill(pid, signal.SIGCONT)


def ptrace(request, tid):
    assert LIBC.ptrace(request, tid, None, None) == 0, os.strerror(ctypes.get_errno())


def spin_in_place(tid, seconds):
    """Makes a stopped thread use CPU, and so be sampled, without running an instruction of its own.

    An interrupt that is already pending stops it again before it leaves the kernel.
    """
    ptrace(PTRACE_SEIZE, tid)
    os.waitpid(tid, WAIT_ALL)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        ptrace(PTRACE_INTERRUPT, tid)
        ptrace(PTRACE_CONT, tid)
        os.waitpid(tid, WAIT_ALL)
    ptrace(PTRACE_DETACH, tid)


def eu_stack(pid, tid):
    """(path, file offset) from the leaf, and whether eu-stack reached the root."""
    command = ["eu-stack", "-q", "-n", "0", "-1", "-p", str(tid)]
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": os.environ["PATH"]})
    mappings = [line.split() for line in open(f"/proc/{pid}/maps")]
    frames = []
    for address in re.findall(r"^#\d+\s+0x([0-9a-f]+)", done.stdout, re.MULTILINE):
        for span, _, offset, _, _, *path in mappings:
            start, end = (int(edge, 16) for edge in span.split("-"))
            if start <= int(address, 16) < end:
                frames.append((" ".join(path), int(address, 16) - start + int(offset, 16)))
    return frames, done.returncode == 0


def addr2line(path, addresses, tool="addr2line"):
    """For each address, its (function, file, line) from the outermost to the innermost."""
    output = subprocess.run(
        [tool, "-aifC", "-e", path],
        input="".join(f"{address:#x}\n" for address in addresses),
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    answers = []
    for block in re.split(r"^0x[0-9a-f]+\n", output, flags=re.MULTILINE)[1:]:
        lines = block.splitlines()
        places = (re.match(r"(.*):(\d+|\?)", place).groups() for place in lines[1::2])
        frames = [
            (name, file, int(n.replace("?", "0"))) for name, (file, n) in zip(lines[::2], places)
        ]
        answers.append(frames[::-1])
    return answers


@functools.cache
def function_symbols(path):
    """(start, size, name) from the file and from its separate debug file."""
    notes = subprocess.run(["readelf", "-n", path], capture_output=True, text=True).stdout
    debug = [
        f"/usr/lib/debug/.build-id/{found[:2]}/{found[2:]}.debug"
        for found in re.findall(r"Build ID: (\w+)", notes)
    ]
    files = filter(os.path.exists, [path, *debug])
    table = subprocess.run(["readelf", "-sW", *files], capture_output=True, text=True).stdout
    rows = re.findall(r"^ *\d+: (\w+) +(\w+) I?FUNC +\w+ +\w+ +\d+ ([^@\s]+)", table, re.M)
    # The signal trampoline has no size, and two instructions.
    return [(int(start, 16), int(size, 0) or 9, name) for start, size, name in rows]


def symbols_at(path, address):
    """Every name, aliases included, of the functions that hold the address."""
    return {name for start, size, name in function_symbols(path) if 0 <= address - start < size}
