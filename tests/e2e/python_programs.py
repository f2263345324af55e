"""The Python interpreters and programs that the tests profile."""

import pathlib
import tempfile

from contract.uploads import decode_pprof
from e2e import runtimes
from e2e.builds import WORKLOADS
from e2e.rig import RATE, Profile, wick

FOLDER = WORKLOADS / "python"
CART = FOLDER / "cart.py"
PYTHONS = ["debian", *runtimes.names("python")]


def interpreter(name):
    return "/usr/bin/python3" if name == "debian" else runtimes.program(name, "python")


def is_python(frame):
    return frame == "[python]" or frame.endswith(">)") or ".py)" in frame


def python_only(profile):
    """Without native frames. The process name and any mark of a broken stack stay."""
    result = Profile({})
    for stack, count in profile.stacks.items():
        kept = (f for f in stack[1:] if is_python(f) or f.startswith(("[trunc", "[incomplete")))
        result.stacks[(stack[0], *kept)] += count
    return Profile(result.stacks)


def record_with_lines(*arguments):
    """A frame of cart.py is followed by " at " and the words that end its line in that file."""
    with tempfile.TemporaryDirectory() as folder:
        output = pathlib.Path(folder, "out.pb.gz")
        done = wick("record", "--rate", RATE, "-o", output, *arguments)
        assert output.exists(), done.stderr
        samples = decode_pprof({"__name__": "cpu"}, output.read_bytes())[0].samples
    source = CART.read_text().splitlines()

    def spell(name, file, line):
        return f"{name} at {source[line - 1].partition('# at ')[2]}" if file == str(CART) else name

    result = Profile({})
    for frames, nanoseconds in samples:
        result.stacks[tuple(spell(*each) for each in frames)] += round(nanoseconds * RATE / 1e9)
    return Profile(result.stacks)
