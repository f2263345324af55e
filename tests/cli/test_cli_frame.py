"""Help, settings, errors and standard output."""

import os
import re

import pytest


def test_version_and_help(cli):
    assert re.fullmatch(r"wick \d+\.\d+\.\d+\n", cli.run("--version").stdout)
    commands = re.findall(r"^  ([a-z]+) ", cli.run("--help").stdout, re.MULTILINE)
    assert "get" in commands
    for command in commands:
        text = cli.run(command, "--help").stdout
        assert text == cli.run("help", command).stdout
        assert f"Usage: wick {command}" in text and "--log-level" in text


def test_a_mistyped_command_names_the_nearest(cli):
    assert 'the nearest is "get"' in cli.run("gte", status=2).stderr


def test_a_flag_outranks_a_variable_which_outranks_the_file(cli, stacks):
    config = cli.file("wick.toml", f"top = 1\nfile = '{stacks}'\n")
    assert len(cli.data(env={"WICK_CONFIG": str(config)})["top"]) == 1
    assert len(cli.data("--config", config, env={"WICK_TOP": "2"})["top"]) == 2
    assert len(cli.data("--config", config, "--top", 3, env={"WICK_TOP": "2"})["top"]) == 3


def test_a_bad_configuration_is_an_error(cli):
    config = cli.file("wick.toml", "# Wick\n\nstate-dri = '/x'\n")
    message = cli.error("--config", config, status=2)["message"]
    assert "line 3" in message and '"state-dir"' in message
    assert "absent.toml" in cli.error("--config", "absent.toml", status=2)["message"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["--bogus"],
        ["--top", "many"],
        ["--focus", "("],
        ["--from", "teatime"],
        ["--from", "now", "--to", "now-1h"],
        ["--time-range", "0"],
        ["--type", "cpus"],
        ["--file", "absent.folded"],
        ["--file", ""],
        ["--file", "."],
        ["-o", "out.txt"],
        ["-o", "absent/out.csv"],
    ],
    ids=" ".join,
)
def test_a_bad_request_exits_2_as_text_and_as_json(cli, arguments):
    error = cli.error(*arguments, status=2)
    assert error["code"] == "PROFILING_INVALID_REQUEST"
    plain = cli.run("get", *arguments, status=2)
    assert plain.stdout == "" and "PROFILING_INVALID_REQUEST" in plain.stderr


def test_a_reader_that_has_gone_is_not_an_error(cli, stacks):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert cli.run("get", "--file", stacks, stdout=pipe).stderr == ""


@pytest.mark.parametrize("extra", [[], ["--json"]])
def test_a_full_disk_on_standard_output_is_an_error(cli, stacks, extra):
    with open("/dev/full", "w") as full:
        result = cli.run("get", "--file", stacks, *extra, stdout=full, status=1)
    assert "No space left" in result.stderr


def test_the_log_level_quiets_notes(cli, stacks):
    arguments = ["get", "--file", stacks, "-o", "out.csv"]
    assert "wrote out.csv" in cli.run(*arguments).stderr
    assert cli.run("--log-level", "error", *arguments).stderr == ""
