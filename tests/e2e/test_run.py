"""wick run: the flags that it adds, and that the command takes its place."""

import os
import subprocess

import pytest

from e2e.rig import WICK, wick

NODE = "--perf-basic-prof-only-functions --interpreted-frames-native-stack"
JAVA = "-XX:+PreserveFramePointer"
SHOW = ("printenv", "NODE_OPTIONS", "JAVA_TOOL_OPTIONS")


@pytest.mark.parametrize(
    "node, java, added_node, added_java",
    [
        ("", "", NODE, JAVA),
        ("--max-old-space-size=64", "-Xmx1g  -Da='b c'", f" {NODE}", f" {JAVA}"),
        (NODE, f"-Xmx1g\t{JAVA}", "", ""),
        ("--perf_basic_prof_only_functions", f"'{JAVA}'", " " + NODE.split()[1], ""),
        ("--no-" + NODE.split()[1][2:], JAVA.replace("+", "-"), " " + NODE.split()[0], ""),
        (f'--title="a \\" {NODE} b"', f"-Dnote='a {JAVA} b'", f" {NODE}", f" {JAVA}"),
    ],
)
def test_flags_are_added_once_after_the_users(node, java, added_node, added_java):
    environment = {**os.environ, "NODE_OPTIONS": node, "JAVA_TOOL_OPTIONS": java}
    done = wick("run", "--", WICK, "run", "--", *SHOW, env=environment)
    assert done.stdout.splitlines() == [node + added_node, java + added_java]


def test_the_command_keeps_the_pid_the_arguments_and_the_status():
    command = [WICK, "run", "--", "sh", "-c", 'echo $$ "$@"; exit 7', "sh", "--help", "--", "a b"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.read() == f"{process.pid} --help -- a b\n"
    assert process.returncode == 7


@pytest.mark.parametrize(
    "arguments, message",
    [
        ((), "give a command"),
        (("node",), "put -- before a command"),
        (("--", "/no/such/program"), "cannot run /no/such/program"),
    ],
)
def test_a_command_that_cannot_be_run_is_an_error(arguments, message):
    done = wick("run", *arguments)
    assert done.returncode == 2 and message in done.stderr
