"""`wick get` over files and history."""

import csv
import os
import pty
import re
import resource
import termios
import time
import unicodedata
from datetime import datetime

import pytest


def on_terminal(cli, columns, *arguments, **options):
    ours, theirs = pty.openpty()
    try:
        termios.tcsetwinsize(theirs, (50, columns))
        cli.run("get", *arguments, stdout=theirs, **options)
        os.write(theirs, b"\0")
        shown = b""
        while not shown.endswith(b"\0"):
            shown += os.read(ours, 65536)
        return shown[:-1].decode().replace("\r\n", "\n")
    finally:
        os.close(ours)
        os.close(theirs)


def test_a_pipe_gets_the_tables_alone(cli, stacks):
    assert cli.run("get", "--file", stacks, "--top", 2).stdout == (
        "app.folded · profile\n\n"
        "Top 2 by the program's own caller\n"
        "   SHARE      AMOUNT  FRAME\n"
        "   60.0%          60  parse\n"
        "   30.0%          30  db::query\n\n"
        "Top 2 by self time\n"
        "   #  SELF %  TOTAL %  FRAME\n"
        "   1   60.0%    60.0%  parse\n"
        "   2   30.0%    30.0%  send [k]\n\n"
        "Source: file · total 100 samples\n"
    )


def test_a_terminal_gets_the_graph_and_colour_unless_refused(cli, stacks):
    coloured = on_terminal(cli, 80, "--file", stacks)
    plain = on_terminal(cli, 80, "--file", stacks, env={"NO_COLOR": "1"})
    assert "\x1b[" in coloured and re.sub("\x1b\\[\\d+m", "", coloured) == plain
    assert re.search(r"^▇+ +100\.0%  total$", plain, re.MULTILINE)


def test_names_fit_the_terminal_and_cannot_control_it(cli):
    path = cli.file("odd.folded", f"app;{'関数' * 40} 5\napp;\x1b]0\x07\x9b2J\u202e 5\n")
    shown = on_terminal(cli, 50, "--file", path, env={"NO_COLOR": "1"})
    for line in shown.splitlines():
        assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) <= 50
    assert "関数" in shown
    for text in shown, cli.run("get", "--file", path, "--json").stdout:
        assert text.replace("\n", "").isprintable()


def test_json_from_history_has_the_documented_shape(cli, stacks):
    cli.remember(stacks, time.time(), service_name="api")
    data = cli.data("api", "--time-range", "100s", "--top", 1)
    metadata = data["metadata"]
    length = datetime.fromisoformat(metadata["to"]) - datetime.fromisoformat(metadata["from"])
    assert length.total_seconds() == 100
    expected = {"service": "api", "type": "cpu", "unit": "nanoseconds", "total": 10**9}
    expected.update(cores=0.0667, tier="default", retention_seconds=604800, samples=100)
    expected.update(load_seconds=15)
    assert {key: metadata[key] for key in expected} == expected
    share = {"self_percent": 60, "total_percent": 60}
    assert data["top"] == [{"name": "parse", "self": 6 * 10**8, "total": 6 * 10**8, **share}]
    graph = data["flamegraph"]
    outline = [(depth, graph["frames"][frame]["name"]) for depth, frame, _, _ in graph["nodes"]]
    assert outline[:4] == [(0, "total"), (1, "app"), (2, "main"), (3, "parse")]


def test_flags_narrow_history(cli, stacks):
    now = int(time.time())
    cli.remember(stacks, now - 3000, service_name="api", project="shop", pod="a")
    cli.remember(stacks, now - 60, service_name="api", project="shop", pod="b")
    cli.remember(stacks, now - 45, service_name="db", project="bank")

    def seconds(*arguments, **options):
        return cli.data(*arguments, **options)["metadata"]["total"] / 1e9

    assert seconds("api") == 1
    assert seconds("--time-range", "1h") == 3
    assert seconds("--time-range", "1h", "--project", "shop") == 2
    assert seconds("--from", "now-1h", "--label", "pod=a") == 1
    assert seconds("--from", now - 3015, "--to", (now - 60) * 1000) == 2
    assert seconds("--from", "now-1h", env={"WICK_TIME_RANGE": "1s"}) == 3
    assert seconds("api", "--focus", "^main$", "--hide", r"\[k\]") == 0.6


def test_empty_answers_explain_themselves(cli, stacks):
    assert "wick agent" in cli.error("api", status=3)["message"]
    end = int(time.time()) - 3000
    cli.remember(stacks, end, service_name="api")
    assert cli.error("apy", status=3)["details"] == {"reason": "unknown_service", "nearest": "api"}
    idle = cli.error("api", status=3)
    assert idle["code"] == "PROFILING_NO_DATA" and idle["details"]["reason"] == "idle"
    assert datetime.fromisoformat(idle["details"]["last_sample"]).timestamp() == end
    assert cli.data("api", "--to", idle["details"]["last_sample"])["top"]
    hidden = cli.error("--file", stacks, "--hide", "app", status=3)
    assert hidden["details"]["reason"] == "filtered_out"
    assert cli.error("--file", os.devnull, status=3)["details"]["reason"] == "empty_file"


def test_a_server_is_never_answered_for_by_history(cli, stacks):
    cli.remember(stacks, time.time(), service_name="api")
    env = {"WICK_SERVER": "http://user:hunter2@127.0.0.1:1"}
    assert "hunter2" not in cli.error("api", env=env, status=5)["message"]
    assert cli.data("api", "--server", "", env=env)["metadata"]["source"] == "history"


def test_exports_give_the_same_answer_as_history(cli, stacks):
    cli.remember(stacks, time.time(), service_name="api")
    original = cli.data("api", "-o", "api.pb.gz")
    exported = cli.data("--file", "api.pb.gz")
    for key in "service", "from", "to", "total", "cores":
        assert exported["metadata"][key] == original["metadata"][key]
    assert (exported["top"], exported["flamegraph"]) == (original["top"], original["flamegraph"])
    assert cli.error("db", "--file", "api.pb.gz", status=3)["details"]["nearest"] == "api"

    assert cli.run("get", "api", "-o", "api.folded").stdout == ""
    lines = (cli.directory / "api.folded").read_text().splitlines()
    assert lines == sorted(stacks.read_text().splitlines())


def test_csv_holds_every_function_and_no_formula(cli):
    text = 'app;=HYPERLINK("x","y") 30\n' + "".join(f"app;f{i} 1\n" for i in range(20))
    cli.run("get", "--file", "-", "-o", "top.csv", input=text)
    with open(cli.directory / "top.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 22
    assert (rows[0]["name"], rows[0]["self_percent"]) == ('\'=HYPERLINK("x","y")', "60.00")


def test_a_failed_export_keeps_the_old_file(cli, stacks):
    old = cli.file("old.csv", "precious")
    cli.run("get", "-o", old, status=3)

    def allow_ten_bytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    result = cli.run("get", "--file", stacks, "-o", old, status=1, preexec_fn=allow_ten_bytes)
    assert "cannot write" in result.stderr
    assert old.read_text() == "precious"
    assert sorted(cli.directory.iterdir()) == [stacks, old]


def test_an_export_keeps_a_link_and_the_mode(cli, stacks):
    target = cli.file("target", "old")
    target.chmod(0o640)
    link = cli.directory / "latest.folded"
    link.symlink_to(target)
    cli.run("get", "--file", stacks, "-o", link)
    assert link.is_symlink() and "app;gc 10" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("text, line", [("a 1\n\nb\n", 3), ("<unknown>\n", 1)])
def test_a_bad_file_is_named_with_its_line(cli, text, line):
    message = cli.error("--file", cli.file("bad.txt", text), status=2)["message"]
    assert f"bad.txt: line {line}:" in message
