"""JavaScript frames, in every tier of V8, between the native frames around them."""

import collections
import gzip
import json
import re
import shutil
import subprocess

import pytest

from contract import wire
from e2e import node_programs, runtimes
from e2e.node_programs import SCRIPTS, is_generated, is_misnamed, named_share
from e2e.rig import NEW_NAMESPACE, Profile, record, wick

# A file as large as this one needs so many tables that a faster start can outrun them.
RATE = 599
SPLIT = SCRIPTS / "split.js"
# 1,800 samples: five points are then 4.6 standard deviations.
SPLIT_MS = 3000
ENTRY = ("_start", "...", "node::Start", "...", "Builtins_JSEntry")
TIERS = {
    "default": [],
    "interpreter": ["--max-opt=0", "--no-sparkplug"],
    "baseline": ["--max-opt=1", "--always-sparkplug"],
    "maglev": ["--maglev", "--no-turbofan"],
    "copied interpreter": ["--max-opt=0", "--no-sparkplug", "--interpreted-frames-native-stack"],
}


@pytest.fixture(params=node_programs.builds())
def node(request):
    return node_programs.executable(request.param)


def in_split(*names):
    return [f"{name} (split.js)" for name in names]


def at_line(name, mark):
    lines = SPLIT.read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if line.endswith(f"// line: {mark}"))
    return f"{name} (split.js) {SPLIT}:{number}"


def sample(*command, **options):
    return record("--", *command, rate=RATE, **options)


def read_pprof(path):
    """The profile as record() gives it, and again with " FILE:LINE" after each name."""
    pprof = wire.Profile.FromString(gzip.decompress(path.read_bytes()))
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


def require_split(profile):
    work = profile.through(*in_split("handleRequest"))
    work.require(0.99, *ENTRY, "...", *in_split("(anonymous)", "main", "handleRequest"))
    for name, share in (("heavy", 0.7), ("light", 0.3)):
        chain = in_split("main", "handleRequest", name, "total", "spin")
        assert work.share(*chain) == pytest.approx(share, abs=0.05), work


@pytest.mark.parametrize("tier", TIERS)
def test_a_known_chain_with_its_lines_and_split(node, tier, tmp_path):
    output = tmp_path / "out.pb.gz"
    done = wick("record", "--rate", RATE, "-o", output, "--", node, *TIERS[tier], SPLIT, SPLIT_MS)
    assert done.returncode == 0, done.stderr
    by_name, by_line = read_pprof(output)
    require_split(by_name)
    for name in ("heavy", "light"):
        marks = [("main", "main"), ("handleRequest", f"to {name}"), (name, name)]
        calls = [at_line(*mark) for mark in (*marks, ("total", "total"))]
        samples = by_name.through(*in_split(name, "total", "spin")).total
        assert by_line.through(*calls).total >= 0.98 * samples
        # The interpreter does not always have its place where it can be read.
        assert by_line.through(*calls, at_line("spin", "spin")).total >= 0.75 * samples


def test_a_process_in_its_own_root_and_namespaces(node, tmp_path):
    script = f"""
        set -e
        mount -t tmpfs none root && cd root
        mkdir -p usr opt/node app proc dev old
        mount --rbind /usr usr && mount --bind {node.parents[1]} opt/node && mount --rbind /dev dev
        ln -s usr/lib usr/lib64 . && cp {SPLIT} app && mount -t proc proc proc
        pivot_root . old && umount -l old
        exec setpriv --reuid=65534 /opt/node/bin/node /app/split.js {SPLIT_MS}
    """
    (tmp_path / "root").mkdir()
    namespaces = (*NEW_NAMESPACE, "--net", "--uts", "--ipc")
    require_split(sample(*namespaces, "sh", "-c", script, cwd=tmp_path))


@pytest.mark.parametrize(
    "shape, chain",
    [
        ("native", ["native", "...", "Builtins_JSEntry", "...", "toJSON", "spin"]),
        ("builtin", ["builtin", "...", "Builtins_ArrayPrototypeSort", "...", "compare", "spin"]),
        ("regexp", ["regexp", "repeat", "...", "[regexp]"]),
        ("wasm", ["wasm", "repeat", "...", "imported", "spin"]),
        ("calls", ["calls", "repeat", "(anonymous)", "fibonacci", "fibonacci"]),
        ("unicode", ["unicode", "repeat", "合計𠀀", "größe", "spin"]),
        ("promises", ["Builtins_RunMicrotasks", "...", "step", "spin"]),
        ("worker", ["node::worker::Worker::Run", "...", "worker", "repeat", "spin"]),
    ],
)
def test_shapes(node, shape, chain):
    chain = [
        name if re.match(r"\.|\[|Builtins_|node::", name) else f"{name} (shapes.mjs)"
        for name in chain
    ]
    profile = sample(node, SCRIPTS / "shapes.mjs", shape, 400)
    profile.require(0.98)
    work = profile.where(lambda stack: {"repeat (shapes.mjs)", "step (shapes.mjs)"} & set(stack))
    work.require(0.9, *chain)
    assert work.share("[node]") < 0.02, work.through("[node]")


def test_code_that_is_moved_and_freed_is_never_misnamed(node):
    # Each collection moves everything, so some frames are stale before they can be read.
    flags = ["--expose-gc", "--stress-compaction", "--compact-code-space"]
    # Wick goes first for the CPU, or their share would measure how busy this machine is.
    command = ["nice", "-n", "15", node, *flags, SCRIPTS / "generate.js", 2]
    profile = sample(*command, prefix=("nice", "-n", "-15"))
    assert profile.where(is_generated).total >= 50
    assert profile.where(is_misnamed).total == 0, profile.where(is_misnamed)
    assert named_share(profile) >= 0.8


@pytest.fixture
def own_node(tmp_path):
    """A copy of the newest Node.js under other names, and of the library that holds its V8."""
    home = runtimes.home(runtimes.names("nodejs")[-1])
    for folder in ("bin", "lib"):
        (tmp_path / folder).mkdir()
    for library in (home / "lib").glob("*.so.*"):
        if library.name.startswith("libnode"):
            copy = shutil.copy(library, tmp_path / "lib/libengine.so")
        (tmp_path / "lib" / library.name).symlink_to(
            copy if library.name.startswith("libnode") else library
        )
    return shutil.copy(home / "bin/node", tmp_path / "bin/shop"), copy


def test_a_stripped_and_renamed_build(own_node):
    node, library = own_node
    subprocess.run(["strip", library], check=True)
    work = sample(node, SPLIT, 1000).through(*in_split("handleRequest"))
    work.require(
        0.95, "_start", "...", *in_split("main", "handleRequest"), "...", *in_split("spin")
    )


def test_a_build_that_cannot_be_read_keeps_its_native_frames(own_node, tmp_path):
    node, library = own_node
    listing = subprocess.check_output(["objdump", "-T", library], text=True)
    address = int(re.search(r"^(\w+) .* v8dbg_TaggedSize$", listing, re.MULTILINE)[1], 16)
    dump = ["objdump", "-sF", f"--start-address={address}", f"--stop-address={address + 4}"]
    offset = re.search(r"file offset: (\w+)", subprocess.check_output([*dump, library], text=True))
    with open(library, "r+b") as file:
        file.seek(int(offset[1], 16))
        file.write(bytes([4]))
    output = tmp_path / "out.folded"
    twice = f"{node} {SPLIT} 400; {node} {SPLIT} 400"
    done = wick("record", "--rate", RATE, "-o", output, "--", "sh", "-c", twice)
    assert done.stderr.count("compresses its pointers") == done.stderr.count("wick run") == 1
    assert "split.js" not in output.read_text()
    assert Profile.parse(output.read_text()).share("node::Start") > 0.5


def test_services_are_named_by_their_scripts(tmp_path):
    node = node_programs.executable(runtimes.names("nodejs")[-1])
    busy = "while (process.cpuUsage().user < 200000);"
    for name in ("billing.js", "setup.js", "cart/dist/index.js"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(busy)
    commands = [
        "--require ./setup.js --max-old-space-size=200 billing.js --port 1",
        "cart/dist/index.js",
        f"-e '{busy}' argument.js",
    ]
    script = "; ".join(f"{node} {command}" for command in commands)
    # The command line as process.title leaves it.
    script += f"; (exec -a 'indexer --token secret' {node} < setup.js)"
    state = ("--state-dir", tmp_path / "state")
    assert (
        wick("agent", "--rate", RATE, *state, "--", "bash", "-c", script, cwd=tmp_path).returncode
        == 0
    )
    for name in ("billing", "cart", "node", "indexer"):
        assert "data" in json.loads(wick("get", name, *state, "--json").stdout), name
    assert wick("get", "argument", *state).returncode == 3
