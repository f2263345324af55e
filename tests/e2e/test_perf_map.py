"""Perf maps, as a well-behaved JIT writes them and as a hostile process might."""

import os
import shutil
import subprocess
import time

import pytest

from e2e.rig import NEW_NAMESPACE, record, running


class Jit:
    """mapped.c as pid 1 in a root of its own. The test writes its map."""

    def __init__(self, process, root):
        self.process, self.root = process, root
        self.address = int(process.stdout.readline(), 16)
        self.map = root / "tmp/perf-1.map"

    def line(self, name, start=0, size=8):
        return f"{self.address + start:x} {size:x} {name}\n"

    def append(self, text):
        with self.map.open("a") as file:
            file.write(text)

    def names(self, seconds=0.2):
        """What the generated frame is called."""
        profile = record("--pid", self.process.pid, "--duration", f"{seconds}s").through("spin")
        assert profile.total > 0
        return {stack[stack.index("spin") - 1] for stack in profile.stacks}


@pytest.fixture
def root(build, tmp_path):
    (tmp_path / "root/tmp").mkdir(parents=True)
    shutil.copy(build.native("mapped.c", "-static"), tmp_path / "root/jit")
    return tmp_path / "root"


@pytest.fixture
def jit(root):
    with running(*NEW_NAMESPACE, "chroot", root, "/jit", stdout=subprocess.PIPE) as process:
        yield Jit(process, root)


def test_a_brief_process_in_a_container(root):
    profile = record("--", *NEW_NAMESPACE, "sh", "-c", f"chroot {root} /jit 'made to order'; :")
    profile.through("spin").require(0.95, "main", "made to order", "spin")


def test_bad_lines_are_passed_over_and_the_newest_entry_wins(jit):
    jit.append(jit.line("old") + "\n0\nzz 8 bad\n10 ffffffffffffffff wraps\n")
    jit.append(jit.line("wide", -16, 64) + jit.line("before", -8, 8) + jit.line("after", 8))
    jit.append(jit.line("empty", 5, 0) + jit.line("long" * 2000) + jit.line("torn")[:-2])
    assert jit.names() == {"wide"}


def test_a_map_is_followed_as_it_grows_and_is_rewritten(jit, tmp_path):
    lines = {name: jit.line(name).strip() for name in ("first", "second", "third", "fourth")}
    steps = [
        f"echo {lines['first']} > perf-1.map",
        f"printf '{lines['second'][:-3]}' >> perf-1.map",
        "echo ond >> perf-1.map",
        f"(echo {lines['third']}; seq 100) > perf-1.map",
        f"echo {lines['fourth']} > next; mv next perf-1.map",
    ]
    # Samples may wait a second to be named.
    script = "".join(f"{step}; sleep 1.3; " for step in steps)
    with running("sh", "-c", script, cwd=jit.map.parent):
        assert jit.names(len(steps) * 1.3 + 1) - {"[anonymous]"} == set(lines)


def test_a_huge_map_is_read_from_its_end(jit):
    jit.append(jit.line("overruled"))
    os.truncate(jit.map, 1 << 36)
    jit.append("\n" + "".join(f"{16 * n:x} 8 f{n}\n" for n in range(300000)) + jit.line("last"))
    assert jit.names() == {"last"}


@pytest.mark.parametrize(
    "entry, name",
    [
        ("JS:*get total /my app/cart.js:12:3", "get total (cart.js)"),
        ("JS:o*order /app/cart.js:1:1", "order (cart.js)"),
        ("JS:~ file:///app/server.mjs:1:1", "(anonymous) (server.mjs)"),
        ("int com.shop.Cart.total(java.util.List, int)", "com.shop.Cart.total"),
        ("py::Cart.total:/app/cart.py", "Cart.total (cart.py)"),
    ],
)
def test_entries_are_named_as_their_runtime_is(jit, entry, name):
    jit.append(jit.line(entry))
    assert jit.names() == {name}


@pytest.mark.parametrize("trick", ["link", "relative link", "pipe", "owner", "earlier process"])
def test_a_file_that_is_not_the_processes_own_is_not_read(jit, trick):
    outside = jit.root.parent / "outside"
    outside.write_text(jit.line("planted"))
    if trick.endswith("link"):
        jit.map.symlink_to(outside if trick == "link" else "../../outside")
    elif trick == "pipe":
        os.mkfifo(jit.map)
    elif trick == "owner":
        os.chown(outside.rename(jit.map), 65534, 65534)
    else:
        os.utime(outside.rename(jit.map), (time.time() - 60,) * 2)
    assert jit.names() == {"[anonymous]"}
