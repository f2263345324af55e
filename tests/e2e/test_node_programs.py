"""Real programs on Node.js: whole stacks, named frames, and the top five of V8's own profiler."""

import collections
import json
import os

import pytest

from e2e import node_programs, runtimes
from e2e.node_programs import SCRIPTS, is_script, named_share
from e2e.rig import record, running
from e2e.services import QUIET, free_port, wait_for_port

# They take minutes, and need packages that CI does not install.
__test__ = runtimes.ALL
pytestmark = pytest.mark.parametrize("version", node_programs.builds())

RATE = 499


def packages():
    return runtimes.home("apps-node") / "lib/node_modules"


def compiler(node, folder):
    """Checks its own declarations, and compiles Express."""
    sources = [packages() / "typescript/lib/typescript.d.ts", *packages().glob("express/lib/*.js")]
    options = ["--allowJs", "--declaration", "--target", "es2022", "--outDir", folder / "out"]
    tsc = [packages() / "typescript/bin/tsc", "--lib", "es2022,dom", *options, *sources]
    return record("--", *node, *tsc, rate=RATE)


def server(node, folder):
    port = free_port()
    environment = {**os.environ, "NODE_PATH": str(packages())}
    with running(*node, SCRIPTS / "server.js", port, env=environment) as process:
        wait_for_port(port)
        url = f"http://127.0.0.1:{port}/shops/main/search?text=1"
        with running("wrk", "-t1", "-c8", "-d120s", url, **QUIET):
            profile = record("--pid", process.pid, "--duration", "10s", rate=RATE)
        process.terminate()
        process.wait()
    return profile


def self_shares(profile):
    """V8's profiler gives a builtin's time to its caller, and lists the collector's apart."""
    counts = collections.Counter()
    for stack, count in profile.stacks.items():
        scripts = [frame for frame in stack if is_script(frame)]
        if scripts and "v8::internal::Heap::CollectGarbage" not in stack:
            counts[scripts[-1]] += count
    return {name: count / counts.total() for name, count in counts.most_common()}


def reference_shares(path):
    """With the time of regular expressions and of Node's own C++ given to their callers."""
    nodes = json.loads(path.read_text())["nodes"]
    names, counts = {}, collections.Counter()
    for node in nodes:
        name, url = node["callFrame"]["functionName"], node["callFrame"]["url"]
        if url:
            file = url if url.startswith("node:") else os.path.basename(url)
            names[node["id"]] = f"{name or '(anonymous)'} ({file})"
        if node["id"] in names:
            counts[names[node["id"]]] += node["hitCount"]
            names.update({child: names[node["id"]] for child in node.get("children", [])})
    return {name: count / counts.total() for name, count in counts.most_common()}


@pytest.mark.parametrize("program", [compiler, server])
def test_stacks_are_whole_and_named(version, program, tmp_path):
    profile = program([node_programs.executable(version)], tmp_path)
    named = named_share(profile)
    print(f"\n{profile.total} samples: {profile.whole_share():.2%} whole, {named:.2%} named")
    profile.require(0.98)
    assert named >= 0.98


@pytest.mark.parametrize("program", [compiler, server])
def test_the_top_five_agree_with_cpu_prof(version, program, tmp_path):
    flags = ["--cpu-prof", "--cpu-prof-dir", tmp_path, "--cpu-prof-name", "v8.json"]
    profile = program([node_programs.executable(version), *flags], tmp_path)
    # Reading the reference's own stacks, and writing them out, is not the program's work.
    ours = self_shares(profile.where(lambda stack: "Profil" not in ";".join(stack)))
    theirs = reference_shares(tmp_path / "v8.json")
    print()
    for name in dict.fromkeys([*list(ours)[:5], *list(theirs)[:5]]):
        print(f"{ours.get(name, 0):6.1%} {theirs.get(name, 0):6.1%}  {name}")
    for name in [*list(ours)[:5], *list(theirs)[:5]]:
        assert ours.get(name, 0) == pytest.approx(theirs.get(name, 0), abs=0.05), name
