"""Ranges at the edge of a plan, and samples that belong to no project."""

import time

import pytest

from api import serving

NONE = '""'


@pytest.fixture
def stacks(cli):
    return cli.file("ten.folded", "api;work 10\n")


def test_the_largest_range_can_be_asked_for_again_by_its_bounds(cli, stacks):
    now = int(time.time())
    cli.remember(stacks, now - 300, service_name="api")

    def hour(age):
        return "api", "--retention=1h", f"--from={now - age - 3600}", f"--to={now - age}"

    assert cli.data(*hour(30))["top"][0]["name"] == "work"
    cli.error(*hour(180), status=4)
    cli.error("api", "--retention=1h", "--time-range=3601s", status=4)


def test_the_largest_range_ends_before_the_open_window(cli, stacks):
    now = int(time.time())
    for age in 20, 5:
        cli.remember(stacks, now - age, service_name="api")
    largest = cli.data("api", "--retention=1h", "--time-range=1h")["metadata"]
    cli.remember(stacks, now + 10, service_name="api")
    again = cli.data("api", "--retention=1h", "--from", largest["from"], "--to", largest["to"])
    assert again["metadata"]["total"] == largest["total"]


def test_the_default_range_fits_a_short_plan(cli, stacks):
    cli.remember(stacks, time.time() - 70, service_name="api", project="small")
    assert cli.data("api", "--retention=5m")["top"]
    cli.error("api", "--retention=5m", "--time-range=15m", status=4)
    plan = "[plan.Free]\nretention = '5m'\nprojects = ['small']\n"
    config = cli.file("c.toml", plan + "[client.a]\ntoken = 'a'\nprojects = ['small']\n")
    with serving(cli, "--config", config) as api:
        assert api.get("profile", token="a")["metadata"]["retention_seconds"] == 300


def test_samples_with_no_project_can_be_chosen_but_not_by_a_projects_token(cli, stacks):
    end = time.time() - 70
    cli.remember(stacks, end, service_name="api", project="shop")
    cli.remember(cli.file("bare.folded", "api;bare 10\n"), end, service_name="api")
    for flag in f"--project={NONE}", f"--label=project={NONE}":
        assert [row["name"] for row in cli.data("api", flag)["top"] if row["self"]] == ["bare"]
    config = cli.file("c.toml", "[client.a]\ntoken = 'a'\nprojects = ['shop']\n")
    with serving(cli, "--config", config) as api:
        api.get("profile", 401, "a", project=NONE)
        api.get("diff", 401, "a", base=f"project={NONE}")
