"""What the commands say of waits, threads and bytes, which have no cores and no sample counts."""

import time

import pytest


@pytest.mark.parametrize(
    "typed, nearest", [("off-cpu", "offcpu"), ("heap", "inuse"), ("goroutine", "threads")]
)
def test_an_unknown_type_names_the_nearest(cli, typed, nearest):
    for command, *scope in ["get"], ["record", "--", "true"], ["agent", "--", "true"]:
        done = cli.run(command, "--type", typed, *scope, status=2)
        assert f'the nearest is "{nearest}"' in done.stderr


@pytest.mark.parametrize(
    "kind, title, amount, total",
    [
        ("offcpu", "self time", "3ms", "total 4ms"),
        ("contention-count", "self waits", "3000000", "total 4000000 waits"),
        ("threads", "self threads", "3000000", "total 4000000 threads"),
        ("memory-growth", "self bytes", "2.9 MiB", "total 3.8 MiB"),
    ],
)
def test_text_and_files_are_in_the_types_own_unit(cli, kind, title, amount, total):
    stacks = "app;main;flush;write 1000000\napp;main;update;pthread_mutex_lock 3000000\n"
    flags = ["--file", cli.file("a.folded", stacks), "--type", kind]
    text = cli.run("get", *flags).stdout
    assert title in text and total in text and "cores" not in text
    assert f"{amount}  pthread_mutex_lock\n" in text and f"{amount}  update\n" in text
    for ending in "folded", "svg", "csv":
        cli.run("get", *flags, "-o", f"b.{ending}")
    assert (cli.directory / "b.folded").read_text() == stacks
    assert f"75.00% ({amount}" in (cli.directory / "b.svg").read_text()
    assert "pthread_mutex_lock,3000000,3000000,75.00" in (cli.directory / "b.csv").read_text()


def test_what_needs_cores_or_sample_counts_is_refused(cli):
    base = cli.file("base.folded", "app;grow;malloc 1000\napp;keep;malloc 1000\n")
    new = cli.file("new.folded", "app;grow;malloc 3000\napp;keep;malloc 1000\n")
    flags = ["--base", base, "--new", new, "--type", "inuse"]
    assert "--by amount" in cli.run("diff", *flags, "--by=cores", status=2).stderr
    assert "cannot apply" in cli.run("check", *flags, "--min-samples=5", status=2).stderr
    text = cli.run("check", *flags, status=6, env={"WICK_MIN_SAMPLES": "5"}).stdout
    assert "no margin for sampling noise" in text and "samples" not in text
    grown, kept = cli.data(*flags, command="diff")["callers"]
    assert (grown["name"], grown["change"], kept["change"]) == ("grow", 100, 0)


def test_wall_time_is_not_taken_for_samples_and_can_leave_out_idle_threads(cli):
    stacks = "app;pool;[idle] 750000000\napp;serve 250000000\n"
    cli.run("get", "--file", cli.file("a.folded", stacks), "--type=wall", "-o", "a.pb.gz")
    cli.remember(cli.directory / "a.pb.gz", time.time(), service_name="api")
    metadata = cli.data("api", "--type=wall", "--hide-idle")["metadata"]
    assert (metadata["total"], metadata["unfiltered_total"]) == (250_000_000, 10**9)
    assert (metadata["samples"], metadata["cores"], metadata["load_unit"]) == (
        None,
        None,
        "threads",
    )
    idle = cli.file("idle.folded", "app;[idle] 5\n")
    error = cli.error("--file", idle, "--type=wall", "--hide-idle", status=3)
    assert "every thread was idle" in error["message"]
