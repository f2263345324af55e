"""What a recording knows of a frame besides its name: its place, its inlining and its file."""

import collections
import gzip
import json
import pathlib
import re
import subprocess

import pytest

from contract import wire
from e2e import jvm_programs, runtimes
from e2e.builds import WORKLOADS, toolchains
from e2e.python_programs import CART, PYTHONS, interpreter
from e2e.rig import RATE, running, wick
from pprof_tool import pprof_top

Frame = collections.namedtuple("Frame", "file line column start_line inlined mapping build_id")


class Recording:
    def __init__(self, path, *target):
        done = wick("record", "--rate", RATE, "-o", path, *target)
        assert path.exists(), done.stderr
        self.path = path
        pprof = wire.Profile.FromString(gzip.decompress(path.read_bytes()))
        text = [each.decode() for each in pprof.string_table]
        functions = {each.id: each for each in pprof.function}
        mappings = {each.id: (text[each.filename], text[each.build_id]) for each in pprof.mapping}
        locations = {each.id: each for each in pprof.location}
        self.frames = collections.defaultdict(collections.Counter)
        for sample in pprof.sample:
            for location in map(locations.get, sample.location_id):
                for depth, line in enumerate(reversed(location.line)):
                    function = functions[line.function_id]
                    place = text[function.filename], line.line, line.column, function.start_line
                    frame = Frame(*place, depth > 0, *mappings[location.mapping_id])
                    self.frames[text[function.name]][frame] += sample.value[0]

    def busiest(self, name):
        return self.frames[name].most_common(1)[0][0]

    def kinds(self):
        done = wick("get", "--file", self.path, "--json", "--locations")
        frames = json.loads(done.stdout)["data"]["flamegraph"]["frames"]
        return {frame["name"]: frame["kind"] for frame in frames}


def source_at(path, line, column=1):
    return pathlib.Path(path).read_text().splitlines()[line - 1][column - 1 :]


def record_running(tmp_path, process):
    return Recording(tmp_path / "out.pb.gz", "--pid", process.pid, "--duration", "500ms")


def test_cpp(build, tmp_path):
    program = build.native("table.cpp", "-g", "-Wl,--build-id=0xfeed0123", compiler="clang++-19")
    with running(program) as process:
        recording = record_running(tmp_path, process)
    scan, match = map(recording.busiest, ("db::Table::scan", "db::Table::match"))
    assert "void scan(" in source_at(scan.file, scan.start_line)
    assert source_at(scan.file, scan.line, scan.column) == "match(row);"
    assert "void match(" in source_at(match.file, match.start_line)
    assert (scan.inlined, match.inlined) == (False, True)
    assert (match.mapping, match.build_id) == (str(program), "feed0123")
    kinds = recording.kinds()
    assert (kinds["table"], kinds["main"]) == ("process", "native")
    rows, complaints = pprof_top(recording.path, "-unit=ns")
    assert "db::Table::match" in [name for name, _, _ in rows]
    assert complaints.strip() in ("", "Main binary filename not available.")


@pytest.mark.parametrize("go", toolchains("go"))
def test_go(build, go, tmp_path):
    with running(build.go(go, "go", "-ldflags=-s -w"), "split") as process:
        recording = record_running(tmp_path, process)
    total, mix = map(recording.busiest, ("main.(*cart).total", "main.mix"))
    assert (total.inlined, mix.inlined) == (False, True)
    assert recording.kinds()["main.mix"] == "go"
    minor = int(re.search(rb"go1\.(\d+)", subprocess.check_output([go, "version"]))[1])
    if minor < 20:
        assert total.start_line == mix.start_line == 0
    else:
        assert source_at(total.file, total.start_line).startswith("func (c *cart) total(")
        assert source_at(mix.file, mix.start_line).startswith("func mix(")


@pytest.mark.parametrize("version", PYTHONS)
def test_python(version, tmp_path):
    python = interpreter(version)
    recording = Recording(tmp_path / "out.pb.gz", "--", python, CART, "split", 0.3)
    has_columns = subprocess.run(
        [python, "-c", "(lambda: 0).__code__.co_positions"], capture_output=True
    )
    for name, calls in ("heavy", {"cart.total("}), ("checkout", {"heavy(cart,", "light(cart,"}):
        frame = recording.busiest(f"{name} (cart.py)")
        assert source_at(CART, frame.start_line).startswith(f"def {name}(")
        assert (frame.column > 0) == (has_columns.returncode == 0)
        places = [
            source_at(CART, f.line, f.column or 1) for f in recording.frames[f"{name} (cart.py)"]
        ]
        assert calls <= {(place if frame.column else place.strip())[:11] for place in places}
    kinds = recording.kinds()
    assert (kinds["heavy (cart.py)"], kinds["Py_BytesMain"]) == ("python", "interpreter")


def test_node(tmp_path):
    node, script = (
        runtimes.program(runtimes.names("nodejs")[-1], "node"),
        WORKLOADS / "node/split.js",
    )
    recording = Recording(tmp_path / "out.pb.gz", "--", node, script, 700)
    heavy = recording.busiest("heavy (split.js)")
    assert source_at(script, heavy.start_line).startswith("function heavy(")
    assert source_at(script, heavy.line, heavy.column).startswith("total(7 * unit)")
    assert any(frame.inlined for frame in recording.frames["total (split.js)"])
    assert not any(frame.inlined for frame in recording.frames["main (split.js)"])
    kinds = recording.kinds()
    assert (kinds["heavy (split.js)"], kinds["node::Start"]) == ("javascript", "interpreter")


def test_java(tmp_path):
    with jvm_programs.ready(
        *jvm_programs.java(runtimes.names("openjdk")[-1], "com.shop.Shop")
    ) as jvm:
        recording = record_running(tmp_path, jvm)
    total = recording.busiest("com.shop.Cart.total")
    source = jvm_programs.FOLDER / "com/shop/Cart.java"
    assert source_at(source, total.start_line).strip() == "long sum = items;"
    java = [
        frame
        for name, frames in recording.frames.items()
        if name.startswith("com.shop.")
        for frame in frames
    ]
    assert any(frame.inlined for frame in java)
    assert not recording.busiest("com.shop.Shop.main").inlined
    kinds = recording.kinds()
    assert (kinds["com.shop.Cart.total"], kinds["JavaCalls::call_helper"]) == (
        "java",
        "interpreter",
    )
