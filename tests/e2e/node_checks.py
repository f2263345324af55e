"""What the stacks of the Node.js workloads must look like, on any processor."""

import collections
import gzip
import re

import pytest

from contract import wire
from e2e.node_programs import SCRIPTS
from e2e.rig import Profile

SPLIT = SCRIPTS / "split.js"
ENTRY = ("_start", "...", "node::Start", "...", "Builtins_JSEntry")
TIERS = {
    "default": [],
    "interpreter": ["--max-opt=0", "--no-sparkplug"],
    "baseline": ["--max-opt=1", "--always-sparkplug"],
    "maglev": ["--maglev", "--no-turbofan"],
    "copied interpreter": ["--max-opt=0", "--no-sparkplug", "--interpreted-frames-native-stack"],
}
SHAPES = {
    "native": ["native", "...", "Builtins_JSEntry", "...", "toJSON", "spin"],
    "builtin": ["builtin", "...", "Builtins_ArrayPrototypeSort", "...", "compare", "spin"],
    "regexp": ["regexp", "repeat", "...", "[regexp]"],
    "wasm": ["wasm", "repeat", "...", "run ([wasm])", "...", "imported", "spin"],
    "calls": ["calls", "repeat", "(anonymous)", "fibonacci", "fibonacci"],
    "unicode": ["unicode", "repeat", "合計𠀀", "größe", "spin"],
    "promises": ["Builtins_RunMicrotasks", "...", "step", "spin"],
    "worker": ["node::worker::Worker::Run", "...", "worker", "repeat", "spin"],
}


def flags_of(tier, version):
    """Node.js 18 and 19 have no Maglev, and the first has another flag for its top tier."""
    flags = [each for each in TIERS[tier] if version >= 20 or tier != "maglev"]
    return [re.sub("--max-opt=.", "--no-opt", each) if version == 18 else each for each in flags]


def in_split(*names):
    return [f"{name} (split.js)" for name in names]


def at_line(name, mark, script):
    lines = SPLIT.read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if line.endswith(f"// line: {mark}"))
    return f"{name} (split.js) {script}:{number}"


def read_pprof(data):
    """The profile as record() gives it, and again with " FILE:LINE" after each name."""
    pprof = wire.Profile.FromString(gzip.decompress(data))
    text = [each.decode() for each in pprof.string_table]
    functions = {each.id: each for each in pprof.function}
    locations = {each.id: each.line for each in pprof.location}
    by_name, by_line = collections.Counter(), collections.Counter()
    for sample in pprof.sample:
        lines = [line for each in sample.location_id for line in locations[each]][::-1]
        frames = [(functions[line.function_id], line.line) for line in lines]
        count = sample.value[-1] // pprof.period
        by_name[tuple(text[f.name] for f, _ in frames)] += count
        by_line[tuple(f"{text[f.name]} {text[f.filename]}:{n}" for f, n in frames)] += count
    return Profile(by_name), Profile(by_line)


def as_named(chain, is_stripped):
    """A stripped build has no names for its builtins."""
    if not is_stripped:
        return chain
    return re.sub(r"Builtins_\w+;\.\.\.;", "", ";".join(chain)).split(";")


def require_split(profile, is_stripped=False):
    work = profile.through(*in_split("handleRequest"))
    outer = [*ENTRY, "...", *in_split("(anonymous)", "main", "handleRequest")]
    work.require(0.99, *as_named(outer, is_stripped))
    for name, share in (("heavy", 0.7), ("light", 0.3)):
        chain = in_split("main", "handleRequest", name, "total", "spin")
        assert work.share(*chain) == pytest.approx(share, abs=0.05), work


def require_lines(by_name, by_line, script=SPLIT):
    for name in ("heavy", "light"):
        marks = [("main", "main"), ("handleRequest", f"to {name}"), (name, name)]
        calls = [at_line(*mark, script) for mark in (*marks, ("total", "total"))]
        samples = by_name.through(*in_split(name, "total", "spin")).total
        assert by_line.through(*calls).total >= 0.98 * samples
        # The interpreter does not always have its place where it can be read.
        assert by_line.through(*calls, at_line("spin", "spin", script)).total >= 0.75 * samples


def require_shape(profile, shape, is_stripped=False):
    chain = [
        name if re.match(r"\.|\[|Builtins_|node::|run ", name) else f"{name} (shapes.mjs)"
        for name in SHAPES[shape]
    ]
    profile.require(0.98)
    work = profile.where(lambda stack: {"repeat (shapes.mjs)", "step (shapes.mjs)"} & set(stack))
    work.require(0.9, *as_named(chain, is_stripped))
    assert work.share("[node]") < 0.02, work.through("[node]")
