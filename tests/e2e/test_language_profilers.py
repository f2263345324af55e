"""PHP and Ruby beside their own profilers. They run only when WICK_TEST_RUNTIMES is "all"."""

import collections
import json
import os
import urllib.request

from e2e import runtimes
from e2e.language_programs import sinatra, twig
from e2e.rig import Profile, record
from e2e.services import free_port

__test__ = runtimes.ALL

SECONDS = 8


def self_shares(profile, spell):
    """By the innermost frame that `spell` has a name for."""
    counts = collections.Counter()
    for stack, count in profile.stacks.items():
        counts[next(filter(None, map(spell, reversed(stack))), None)] += count
    del counts[None]
    return collections.Counter({name: count / counts.total() for name, count in counts.items()})


def check_top_five(ours, theirs):
    top = dict.fromkeys(name for each in (ours, theirs) for name, _ in each.most_common(5))
    print()
    for name in top:
        print(f"  Wick {ours[name]:5.1%}  theirs {theirs[name]:5.1%}  {name}")
    assert all(abs(ours[name] - theirs[name]) < 0.05 for name in top)


def test_the_top_five_agree_with_excimer(start, tmp_path):
    log = tmp_path / "excimer.folded"
    master = twig(start, tmp_path, env={**os.environ, "PROFILE": str(log)})
    profile = record("--pid", master.pid, "--duration", f"{SECONDS}s")

    # Each has its own spelling of closures, files and compiled templates.
    def method(frame):
        name = frame.partition(" (")[0]
        return name if name.startswith("Twig\\") and "{" not in name else None

    theirs = Profile.parse(log.read_text().rpartition("\n")[0])
    check_top_five(self_shares(profile, method), self_shares(theirs, method))


def test_the_top_five_agree_with_stackprof(start, tmp_path):
    port = free_port()
    server = sinatra(start, tmp_path, port, workers=0)
    urllib.request.urlopen(f"http://127.0.0.1:{port}/start").read()
    profile = record("--pid", server.pid, "--duration", f"{SECONDS}s")
    samples = Profile({})
    for name, count in json.load(urllib.request.urlopen(f"http://127.0.0.1:{port}/stop")):
        samples.stacks[(name,)] += count

    def method(frame):
        name = frame.partition(" (")[0].rpartition(" in ")[2]
        return name if name[:1].isupper() and ("#" in name or "." in name) else None

    check_top_five(self_shares(profile, method), self_shares(samples, method))
