"""Runs the built program as a user would, away from the host's own settings."""

import json
import os
import subprocess
from pathlib import Path

from e2e.rig import BUILD, WICK


class Wick:
    def __init__(self, directory):
        self.directory = directory
        self.binary = Path(WICK)
        self.state = directory / "state"
        self.env = {
            "TZ": "UTC",
            "TERM": "xterm",
            "WICK_CONFIG": os.devnull,
            "WICK_STATE_DIR": str(self.state),
        }

    def run(self, *arguments, status=0, env=None, **options):
        result = subprocess.run(
            [self.binary, *map(str, arguments)],
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
            cwd=self.directory,
            env={**self.env, **(env or {})},
            encoding="utf-8",
            timeout=30,
        )
        assert result.returncode == status, (result.stdout, result.stderr)
        return result

    def data(self, *arguments, command="get", **options):
        return json.loads(self.run(command, "--json", *arguments, **options).stdout)["data"]

    def error(self, *arguments, status, command="get", **options):
        result = self.run(command, "--json", *arguments, status=status, **options)
        return json.loads(result.stdout)["error"]

    def file(self, name, text):
        path = self.directory / name
        path.write_text(text, encoding="utf-8")
        return path

    def remember(self, path, end, **labels):
        """Adds a file's samples to history, as a window of 15 s that ends at `end`."""
        pairs = [f"{key}={value}" for key, value in labels.items()]
        tool = BUILD / "tests/bin/fill_history"
        subprocess.run([tool, self.state, path, str(int(end)), *pairs], check=True)
