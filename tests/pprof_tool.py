"""The table of `go tool pprof`, and Wick's in the same shape."""

import re
import subprocess
from pathlib import Path

ROW = re.compile(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*?)(?: \((?:partial-)?inline\))?$")


def pprof_top(path, *flags):
    """Rows of name, self and total, and what the tool said on standard error."""
    # Debian's comes built. Later releases of Go compile it when it is first used.
    command = [
        *Path("/usr/lib/go/pkg/tool").glob("*/pprof"),
        "-top",
        "-nodefraction=0",
        *flags,
        path,
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    rows = filter(None, map(ROW.match, result.stdout.splitlines()))
    return [(row[3], int(row[1]), int(row[2])) for row in rows], result.stderr


def wick_top(cli, *arguments):
    return [(r["name"], r["self"], r["total"]) for r in cli.data("--top", 9999, *arguments)["top"]]
