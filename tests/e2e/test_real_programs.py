"""Real programs under load: whole stacks, and the same frames as independent tools find."""

import collections
import os
import pathlib
import re
import subprocess
import tempfile
import time

import pytest

from e2e import oracles
from e2e.rig import record
from e2e.services import SERVICES


@pytest.fixture(scope="module", params=SERVICES)
def service(request, build, public_folder):
    folder = pathlib.Path(tempfile.mkdtemp(dir=public_folder))
    folder.chmod(0o755)
    with SERVICES[request.param](build, folder) as process:
        process.name = request.param
        yield process


def test_samples_reach_the_root(service):
    profile = record("--pid", service.pid, "--duration", "4s")
    print(f"\n{service.name}: {profile.whole_share():.2%} of {profile.total} samples are whole")
    profile.require(0.99)


def test_frames_agree_with_eu_stack(service):
    compared = 0
    for _ in range(5):
        time.sleep(0.05)
        with oracles.stopped_while_busy(service.pid) as (pid, tid):
            expected, reached_root = oracles.eu_stack(pid, tid)
            with oracles.sampling(pid, 4999) as found:
                oracles.spin_in_place(tid, 0.15)
        stacks = [stack for stack in found["stacks"] if stack["pid"] == pid]
        usual = max(stacks, key=lambda stack: stack["count"])
        frames = [found["frames"][str(frame)] for frame in usual["frames"]]
        assert usual["whole"] and usual["count"] > found["late"], "the kernel must have walked it"
        # eu-stack gives up at Go's stack switches and in code with no tables; Wick goes on.
        assert len(frames) == len(expected) if reached_root else len(frames) >= len(expected)
        for frame, (path, offset) in zip(frames, expected):
            # Wick steps back from a return address into its call.
            assert frame["path"] == path and offset - frame["offset"] in (0, 1)
            compared += 1
    print(f"\n{service.name}: {compared} frames agree with eu-stack")
    assert compared >= 5


def last_word(name):
    """A function's own name, without what two demanglers may spell differently."""
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)|\[[^][]*\]|\{[^{}]*\}", "", name)) != name:
        name = shorter
    name = re.sub(r"\.(cold|isra|constprop|part|lto_priv|llvm|abi0)\b.*|( const| &+)+ *$", "", name)
    return re.findall(r"\w*", name.strip().split("::")[-1].split(" ")[-1].split(".")[-1])[0]


def symbols_at(path, address):
    """Every name, aliases included, of the functions that hold the address."""
    if path not in symbols_at.tables:
        table = subprocess.run(["eu-readelf", "-sW", path], capture_output=True, text=True).stdout
        rows = [
            line.split() for line in table.splitlines() if re.search(" I?FUNC | GNU_IFUNC ", line)
        ]
        symbols_at.tables[path] = [(int(r[1], 16), int(r[2]), r[7]) for r in rows if len(r) > 7]
    return {name for start, size, name in symbols_at.tables[path] if 0 <= address - start < size}


symbols_at.tables = {}


def disagreement(frame, expected):
    ours = frame["sources"]
    if expected[-1][2] == 0:
        # With no debug data addr2line gives the nearest symbol, even one that ends earlier.
        if not symbols_at(frame["path"], frame["address"]):
            return (
                None if "+0x" in ours[0]["name"] or "@plt" in ours[0]["name"] else "a borrowed name"
            )
        ours, expected = ours[:1], expected[:1]
    elif len(ours) != len(expected):
        return "inlining"
    for index, (source, (name, file, line)) in enumerate(zip(ours, expected)):
        if line and (os.path.basename(source["file"]), source["line"]) != (
            os.path.basename(file),
            line,
        ):
            return "line"
        has_alias = index == 0 and source["name"] in {
            alias.split("@")[0] for alias in symbols_at(frame["path"], frame["address"])
        }
        if last_word(source["name"]) != last_word(name) and not has_alias:
            return "name"
    return None


def test_names_agree_with_addr2line(service):
    with oracles.sampling(service.pid, 997) as found:
        time.sleep(1.5)
    by_path = collections.defaultdict(list)
    for frame in found["frames"].values():
        if frame["path"] != "[vdso]":
            by_path[frame["path"]].append(frame)
    different = []
    for path, frames in by_path.items():
        answers = oracles.addr2line(path, [frame["address"] for frame in frames])
        for frame, expected in zip(frames, answers, strict=True):
            if reason := disagreement(frame, expected):
                different.append((reason, frame, expected))
    total = sum(map(len, by_path.values()))
    print(f"\n{service.name}: {total - len(different)} of {total} addresses agree with addr2line")
    assert total >= 20
    assert not different, "\n".join(map(str, different[:8]))
