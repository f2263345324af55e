"""What the tests and benchmarks of Node.js share: its builds, its workloads and their checks."""

import os
import pathlib
import re
import shutil

from e2e import runtimes
from e2e.builds import WORKLOADS

SCRIPTS = WORKLOADS / "node"
UNNAMED = ("[node]", "[anonymous]")


def builds():
    """conda-forge's, the one on PATH when all are wanted, and any in WICK_TEST_NODES."""
    others = [shutil.which("node")] if runtimes.ALL else []
    others += os.environ.get("WICK_TEST_NODES", "").split(":")
    return runtimes.names("nodejs") + list(filter(None, others))


def executable(build):
    return pathlib.Path(build) if "/" in build else runtimes.program(build, "node")


def is_script(frame):
    return re.search(r" \([^()]+\)$", frame) is not None


def named_share(profile, placeholders=UNNAMED):
    """Of the frames in JavaScript or generated code, over all samples."""
    named = unnamed = 0
    for stack, count in profile.stacks.items():
        named += count * sum(is_script(frame) or frame == "[regexp]" for frame in stack)
        unnamed += count * sum(frame in placeholders for frame in stack)
    return named / (named + unnamed)


def is_generated(stack):
    return any("(job-" in frame for frame in stack)


def is_misnamed(stack):
    """For generate.js, where a stack can hold only one job's functions, in one order."""
    jobs = [frame for frame in stack if re.match(r"(outer|inner)\d|.*\(job-", frame)]
    if not jobs:
        return False
    n = re.search(r"\d+", jobs[0])[0]
    outer, inner = f"outer{n} (job-{n}.js)", f"inner{n} (job-{n}.js)"
    allowed = [[outer], [outer, inner], [f"(anonymous) (job-{n}.js)"]]
    return jobs not in allowed and not (jobs == [inner] and "[node]" in stack)
