"""Deploys, as the server's series show them."""

import pytest

from contract.windows import Windows, minutes_ago

pytestmark = pytest.mark.each_storage

WALL = "wall:wall:nanoseconds:wall:nanoseconds"


def test_a_canary_is_a_deploy_for_every_type_and_a_helper_is_none(cli, pyroscope, service):
    windows, first = Windows(service), minutes_ago(12)
    for at in range(0, 420, 15):
        windows.add(first + at, {"app;parse": 95}, instance="a", version="1")
        if at >= 150:
            windows.add(first + at, {"app;parse": 190}, instance="b", version="2")
        if at >= 300:
            windows.add(first + at, {"gzip;deflate": 400}, instance="a", version="helper")
    windows.add(first + 60, {"app;wait": 50}, WALL, instance="a", version="1")
    windows.add(first + 390, {"app;wait": 90}, WALL, instance="b", version="2")
    windows.push(pyroscope)

    flags = [service, "--server", pyroscope.url, "--last-deploy"]
    cpu, wall = (
        cli.data(*flags, "--type", kind, command="diff")["metadata"]["deploy"]
        for kind in ("cpu", "wall")
    )
    assert cpu == wall and (cpu["previous_version"], cpu["version"]) == ("1", "2")
    refused = cli.run("diff", *flags, "--label", "version=2", status=3)
    assert "the filter version=2" in refused.stderr
