"""Runs the Playwright tests of this folder."""

import json
import os
import pathlib
import subprocess

FOLDER = pathlib.Path(__file__).parent


def install():
    subprocess.run([FOLDER / "install", FOLDER], check=True)


def run_specs(world, *names):
    install()
    command = [FOLDER / "node_modules/.bin/playwright", "test", *names]
    environment = {**os.environ, "WICK_TEST_WORLD": json.dumps(world)}
    assert subprocess.run(command, cwd=FOLDER, env=environment).returncode == 0
