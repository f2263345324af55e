"""The Python interpreters and programs that the tests profile."""

from e2e import runtimes
from e2e.builds import WORKLOADS
from e2e.languages import only

FOLDER = WORKLOADS / "python"
CART = FOLDER / "cart.py"
PYTHONS = ["debian", *runtimes.names("python")]


def interpreter(name):
    return "/usr/bin/python3" if name == "debian" else runtimes.program(name, "python")


def is_python(frame):
    return frame == "[python]" or frame.endswith(">)") or ".py)" in frame


def python_only(profile):
    return only(profile, is_python)
