"""Files of other tools are named, and the conversions that the messages give do work."""

import codecs
import gzip
import json
import pathlib
import struct
import subprocess
import sys

import pytest

CONVERT = pathlib.Path(__file__).parents[2] / "examples/convert"
FRAMES = {"frames": [{"name": "main"}, {"name": "work"}]}
SAMPLED = {"type": "sampled", "unit": "seconds", "samples": [[], [0], [0, 1]], "weights": [1, 1, 3]}
EVENTS = [("O", 0, 10), ("O", 1, 11), ("C", 1, 14), ("C", 0, 14)]
EVENTED = {
    "type": "evented",
    "unit": "seconds",
    "events": [dict(zip(("type", "frame", "at"), event)) for event in EVENTS],
}
TEXTS = [
    ("speedscope", json.dumps({"shared": FRAMES, "profiles": [SAMPLED]}, indent=1)),
    ("perf script", "my app 251  30.61: 10101 cpu-clock: \n\t  10c2 work+0x1 (/bin/app)\n\n"),
    ("perf script", "# ========\n#\n     app 251/252 [001]  30.61: 1 cycles:  51d2 work (/app)\n"),
    ("py-spy record --format raw", '<?xml version="1.0"?><!DOCTYPE svg><svg version="1.1">\n'),
    ("debug=1", "goroutine profile: total 1\n1 @ 0x442c51\n#\t0x442c50\tmain.main+0xb0\tm.go:5\n"),
    ("debug=1", "heap profile: 1: 480 [1: 480] @ heap/1048576\n1: 480 [1: 480] @ 0x47c385\n"),
    ("debug=1", "--- mutex:\ncycles/second=2445411157\n"),
    ("a picture or page", "<html>\n"),
    ("debug=2", "goroutine 1 [running]:\nmain.main()\n\t/m.go:5 +0x6b\n"),
    ("trace in Chrome's format", '[{"name":"main","ph":"B","ts":5}]'),
    ("JSON of another tool", '{"flamebearer":{}}'),
]


def refusal(cli, data):
    (cli.directory / "input").write_bytes(data)
    return cli.error("--file", "input", status=2)["message"]


def convert(cli, script, name):
    with open(cli.directory / "out.folded", "w") as output:
        subprocess.run(
            ["jq", "-rf", CONVERT / script, cli.directory / name], stdout=output, check=True
        )
    return cli.data("--file", "out.folded")


@pytest.mark.parametrize("words, text", TEXTS)
def test_a_text_format_is_named_however_it_was_saved(cli, words, text):
    windows = "\r\n" + text.replace("\n", "\r\n")
    saved = [codecs.BOM_UTF8 + windows.encode(), windows.encode("utf-16")]
    for data in [text.encode(), gzip.compress(text.encode()), *saved]:
        assert words in refusal(cli, data)


def test_binary_formats_are_named(cli):
    command = [sys.executable, "-m", "cProfile", "-o", "c.prof", "-m", "this"]
    subprocess.run(command, cwd=cli.directory, check=True, capture_output=True)
    assert "cProfile" in refusal(cli, (cli.directory / "c.prof").read_bytes())
    legacy = struct.pack("<11Q", 0, 3, 0, 10_000, 0, 5, 1, 0x401000, 0, 1, 0)
    assert "go tool pprof -proto" in refusal(cli, legacy)


def test_a_cpuprofile_converts_with_every_sample(cli):
    script = "function work() { for (const t = Date.now(); Date.now() < t + 300; ); }"
    script += "(function main() { work(); })()"
    command = ["node", "--cpu-prof", "--cpu-prof-name=app.cpuprofile", "-e", script]
    subprocess.run(command, cwd=cli.directory, check=True)
    data = (cli.directory / "app.cpuprofile").read_bytes()
    assert ".cpuprofile" in (message := refusal(cli, data)) and "cpuprofile.jq" in message
    recorded = json.loads(data)
    idle = {
        node["id"] for node in recorded["nodes"] if node["callFrame"]["functionName"] == "(idle)"
    }
    total = convert(cli, "cpuprofile.jq", "app.cpuprofile")["metadata"]["total"]
    assert total == sum(node not in idle for node in recorded["samples"])
    assert ";main;work " in (cli.directory / "out.folded").read_text()


@pytest.mark.parametrize("profile", [SAMPLED, EVENTED], ids=["sampled", "evented"])
def test_a_speedscope_file_converts(cli, profile):
    cli.file("app.json", json.dumps({"shared": FRAMES, "profiles": [profile]}))
    top = convert(cli, "speedscope.jq", "app.json")["top"]
    assert {row["name"]: row["self"] for row in top} == {"work": 3_000_000, "main": 1_000_000}


def test_folded_stacks_are_never_taken_for_another_format(cli):
    text = "<html> 1\n[unknown];{closure} 2\ngoroutine profile: total 3\n"
    assert cli.data("--file", cli.file("app.folded", text))["metadata"]["total"] == 6
    assert "line 2" in refusal(cli, b"[unknown];main 1\nmain;work many\n")
