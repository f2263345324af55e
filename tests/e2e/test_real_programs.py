"""Real programs under load: whole stacks, and the same frames as independent tools find."""

import collections
import os
import pathlib
import re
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


# eu-stack knows neither where Go's stacks end nor how to get from one to another, and reads on
# into whatever lies there.
GO_EDGES = re.compile(
    r"time\.now|runtime\.(goexit|mstart|mcall|gogo|systemstack|morestack|asmcgocall|nanotime1"
    r"|sigtramp|asyncPreempt)"
)


def both_stacks(service):
    """Wick's frames and eu-stack's at one stop, as far as eu-stack can be believed, and whether the
    kernel walked them. Only a fault of eu-stack's makes it None, never one of Wick's."""
    time.sleep(0.05)
    with oracles.stopped_while_busy(service.pid) as (pid, tid):
        expected, reached_root = oracles.eu_stack(pid, tid)
        with oracles.sampling(pid, 4999) as found:
            oracles.spin_in_place(tid, 0.15)
        if oracles.eu_stack(pid, tid)[0] != expected:
            return None  # The thread moved between two attachments.
    stacks = [stack for stack in found["stacks"] if stack["pid"] == pid]
    usual = max(stacks, key=lambda stack: stack["count"])
    frames = [found["frames"][str(frame)] for frame in usual["frames"]]
    in_kernel = usual["count"] > found["late"]
    for depth, frame in enumerate(frames, 1):
        if GO_EDGES.fullmatch(frame["sources"][0]["name"]):
            return frames[:depth], expected[:depth], in_kernel
    assert usual["whole"] or not reached_root, (frames, expected)
    return (frames, expected, in_kernel) if reached_root else None


def test_frames_agree_with_eu_stack(service):
    """Every stop is compared, a late walk too, until the kernel has walked five."""
    stops = []
    for stop in filter(None, (both_stacks(service) for _ in range(25))):
        stops.append(stop)
        if (in_kernel := sum(stop[2] for stop in stops)) == 5:
            break
    assert stops and in_kernel == 5
    for frames, expected, _ in stops:
        assert len(frames) == len(expected), (frames, expected)
        for frame, (path, offset) in zip(frames, expected):
            # Wick steps back from a return address into its call.
            assert frame["path"] == path and offset - frame["offset"] in (0, 1), (frames, expected)
    print(f"\n{service.name}: {sum(len(stop[0]) for stop in stops)} frames agree with eu-stack")


def last_word(name):
    """A function's own name, without what two demanglers may spell differently."""
    name = re.sub(r"operator\s*(\(\)|\[\]|[^\w\s(]+)", "operator", name.replace("->", ""))
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)|\[[^][]*\]|\{[^{}]*\}", "", name)) != name:
        name = shorter
    name = re.sub(r"\.(cold|isra|constprop|part|lto_priv|llvm|abi0)\b.*", "", name)
    name = re.sub(r"::h[0-9a-f]{16}$|( const| &+)+ *$", "", name)
    words = re.split(r"[:. ]+", name.removeprefix("__GI_").strip(":. "))
    return re.match(r"\w*", words[-1])[0]


def agrees(frame, expected):
    ours, aliases = frame["sources"], oracles.symbols_at(frame["path"], frame["address"])
    if len(expected) == 1 and expected[0][2] == 0:
        # With no debug data addr2line gives the nearest symbol, even one that ends earlier.
        if not aliases:
            return "+0x" in ours[0]["name"] or ours[0]["name"].endswith("@plt")
        if expected[0][0] == "??":
            return [source["name"] for source in ours] in ([name] for name in aliases)
    # Of functions that share their code, addr2line picks any one. Rust's debug data and a bare
    # symbol table do not say which was called.
    if (merged := ours[0]["name"]).endswith(" [identical code]"):
        name, file, _ = expected[0]
        listed = [last_word(each) for each in merged.split("|")]
        is_listed = last_word(name) in listed or re.search(r"\|\d+ more ", merged)
        return (file == "??" or file.endswith(".rs")) and len(set(aliases)) > 1 and is_listed
    if len(ours) != len(expected):
        return False
    for index, (source, (name, file, line)) in enumerate(zip(ours, expected)):
        place = os.path.basename(source["file"]), source["line"]
        is_alias = index == 0 and {source["name"], name} <= {
            *aliases,
            *(a.split(".")[0] for a in aliases),
        }
        if line and place != (os.path.basename(file), line):
            return False
        if last_word(source["name"]) != last_word(name) and not is_alias:
            return False
    return True


def test_names_agree_with_addr2line(service):
    """Binutils 2.40 misreads parts of DWARF 5, so LLVM's addr2line settles each difference."""
    with oracles.sampling(service.pid, 997) as found:
        time.sleep(1.5)
    by_path = collections.defaultdict(list)
    for frame in found["frames"].values():
        if frame["path"] != "[vdso]":
            by_path[frame["path"]].append(frame)
    agreed, different = collections.Counter(), []
    for path, frames in by_path.items():
        for tool in ("addr2line", "llvm-addr2line-19"):
            answers = oracles.addr2line(path, [frame["address"] for frame in frames], tool)
            rest = [pair for pair in zip(frames, answers, strict=True) if not agrees(*pair)]
            agreed[tool] += len(frames) - len(rest)
            frames = [frame for frame, _ in rest]
        different += rest
    print(f"\n{service.name}: {dict(agreed)} addresses agree and {len(different)} do not")
    assert sum(agreed.values()) >= 20
    assert not different, "\n".join(map(str, different[:8]))
