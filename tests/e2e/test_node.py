"""JavaScript frames, in every tier of V8, between the native frames around them."""

import json
import re
import shutil
import subprocess

import pytest

from e2e import node_checks as checks
from e2e import node_programs, runtimes
from e2e.builds import patch_export
from e2e.node_checks import SPLIT, TIERS, in_split, require_split
from e2e.node_programs import SCRIPTS, is_generated, is_misnamed, named_share
from e2e.rig import NEW_NAMESPACE, UNREAD, WICK, Profile, record, running, wait_for_cpu, wick

# A file as large as this one needs so many tables that a faster start can outrun them.
RATE = 599
# 1,800 samples: five points are then 4.6 standard deviations.
SPLIT_MS = 3000


@pytest.fixture(params=node_programs.builds())
def node(request):
    return node_programs.executable(request.param)


def sample(*command, **options):
    return record("--", *command, rate=RATE, **options)


@pytest.mark.parametrize("tier", TIERS)
def test_a_known_chain_with_its_lines_and_split(node, tier, tmp_path):
    output = tmp_path / "out.pb.gz"
    flags = checks.flags_of(tier, int(subprocess.check_output([node, "--version"])[1:3]))
    done = wick("record", "--rate", RATE, "-o", output, "--", node, *flags, SPLIT, SPLIT_MS)
    assert done.returncode == 0, done.stderr
    by_name, by_line = checks.read_pprof(output.read_bytes())
    require_split(by_name)
    checks.require_lines(by_name, by_line)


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


@pytest.mark.parametrize("shape", checks.SHAPES)
def test_shapes(node, shape):
    checks.require_shape(sample(node, SCRIPTS / "shapes.mjs", shape, 400), shape)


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
    patch_export(library, "v8dbg_TaggedSize", lambda _: bytes([4]))
    output = tmp_path / "out.folded"
    twice = f"{node} {SPLIT} 400; {node} {SPLIT} 400"
    done = wick("record", "--rate", RATE, "-o", output, "--", "sh", "-c", twice)
    assert done.stderr.count("compresses its pointers") == done.stderr.count("wick run") == 1
    assert "split.js" not in output.read_text()
    assert Profile.parse(output.read_text()).share(UNREAD) > 0.5
    profile = sample(WICK, "run", "--", node, SPLIT, 1500)
    assert profile.share(*in_split("main")) > 0.5 and profile.share(UNREAD) < 0.2


def record_as_unseen(node, library):
    """V8 checks its own version as it starts, so that is changed only afterwards."""
    with running(node, SPLIT, 600000) as process:
        wait_for_cpu(process.pid, 0.3)
        patch_export(library, "_ZN2v88internal7Version6minor_E", lambda _: bytes([99]))
        return record("--pid", process.pid, "--duration", "1s", rate=RATE)


def test_an_unseen_release_is_read_by_its_own_description(own_node):
    profile = record_as_unseen(*own_node)
    profile.require(0.9, *in_split("main", "handleRequest"), "...", *in_split("total", "spin"))


def test_an_unseen_release_gets_no_name_that_its_source_contradicts(own_node):
    patch_export(own_node[1], "v8dbg_scopeinfo_idx_first_vars", lambda old: bytes([old[0] + 2]))
    profile = record_as_unseen(*own_node)
    assert profile.share("[node]") > 0.9
    functions = re.findall(r"(\w+)\(", SPLIT.read_text())
    named = {frame for stack in profile.stacks for frame in stack if "split.js" in frame}
    assert named <= {*in_split("(anonymous)", *functions)}


def test_code_on_large_pages(node):
    work = sample(node, "--use-largepages=on", SPLIT, 800).through(*in_split("handleRequest"))
    work.require(0.98, "_start", "...", "node::Start", "...", *in_split("main", "handleRequest"))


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
