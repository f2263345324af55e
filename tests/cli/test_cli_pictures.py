"""-o FILE.html and FILE.svg, and the parameters that the page needs. tests/web opens the files."""

import json
import re
import time
from xml.etree import ElementTree

import pytest

from api import serving

SVG = "{http://www.w3.org/2000/svg}"


def boxes(path):
    """The tooltip and rectangle of each frame, by name."""
    found = {}
    for group in ElementTree.parse(path).iter(f"{SVG}g"):
        name, details = group.find(f"{SVG}title").text.split("\n")
        found[name] = {"details": details, **group.find(f"{SVG}rect").attrib}
    return found


def test_an_image_has_callers_above_callees_at_their_widths(cli, stacks):
    cli.run("get", "--file", stacks, "-o", "a.svg")
    drawn = boxes(cli.directory / "a.svg")
    whole, left = float(drawn["total"]["width"]), float(drawn["total"]["x"])
    for name, start, share in ("parse", 0, 0.6), ("send [k]", 0.6, 0.3), ("gc", 0.9, 0.1):
        assert float(drawn[name]["x"]) == pytest.approx(left + start * whole, abs=2)
        assert float(drawn[name]["width"]) == pytest.approx(share * whole, abs=2)
    assert int(drawn["main"]["y"]) < int(drawn["db::query"]["y"]) < int(drawn["send [k]"]["y"])
    assert drawn["db::query"]["details"] == "total 30.00% (30 samples) · self 0.00% (0 samples)"
    assert len({drawn[name]["fill"] for name in ("main", "db::query", "send [k]")}) == 3


def test_an_image_of_a_diff_is_red_blue_and_grey(cli):
    base = cli.file("base.folded", "a;up 100\na;down 500\na;same 400\n")
    new = cli.file("new.folded", "a;up 500\na;down 95\na;same 405\n")
    assert cli.run("diff", "--base", base, "--new", new, "-o", "d.svg").stdout == ""
    drawn = boxes(cli.directory / "d.svg")
    assert drawn["up"]["fill"].startswith("hsl(4,") and drawn["down"]["fill"].startswith("hsl(212,")
    assert drawn["same"]["fill"] == drawn["total"]["fill"]
    for flags in ["-o", "d.folded"], ["-o", "d.html", "--lines"]:
        cli.run("diff", "--base", base, "--new", new, *flags, status=2)
        assert not (cli.directory / flags[1]).exists()


def test_any_name_or_depth_leaves_the_files_well_formed(cli):
    names = ["</script><!--<script>", "]]>&amp", "\x1b[31m\uffff\u202e"]
    deep = ";".join(["f"] * 60_000)
    path = cli.file("odd.folded", "".join(f"{name} 1\n" for name in [*names, deep]))
    for ending in "svg", "html":
        cli.run("get", "--file", path, "-o", f"odd.{ending}")
    assert set(names[:2]) < set(boxes(cli.directory / "odd.svg"))
    page = (cli.directory / "odd.html").read_text()
    answer = re.search(r'id="answer">([^<]*)</script>\n$', page)[1]
    assert {row["name"] for row in json.loads(answer)["data"]["top"]} == {*names, "f"}


def test_sides_take_labels_and_the_surrounding_time(cli, stacks):
    start = int(time.time()) - 100
    for window in range(4):
        for pod in "ab"[: 1 + (window == 1)]:
            cli.remember(stacks, start + 15 * (window + 1), service_name="api", pod=pod)
    whole = {"from": start, "to": start + 60, "locations": "true"}
    part = f"{start + 15}..{start + 30}"
    with serving(cli) as api:
        assert api.get("profile", **whole)["flamegraph"]["node_locations"]
        sides = api.get("diff", **whole, new=part, surrounding="true")["metadata"]
        assert (sides["base"]["samples"], sides["new"]["samples"]) == (300, 200)
        assert sides["base"]["cores"] == sides["base"]["cores_per_instance"] == 0.0667
        sides = api.get("diff", **whole, base=part, base_label="pod=b", label="pod=a")["metadata"]
        assert (sides["base"]["samples"], sides["new"]["samples"]) == (100, 400)
        for wrong in {}, {"new": f"{start - 1}..{start + 9}"}, {"new": part, "peak": 5}:
            api.get("diff", 400, **whole, **wrong, surrounding="true")


def test_a_side_cannot_leave_the_tokens_project(cli, stacks):
    for project in "ours", "theirs":
        cli.remember(stacks, time.time() - 10, service_name="api", project=project)
    config = cli.file("c.toml", "[client.a]\ntoken = 'a'\nprojects = ['ours']\n")
    with serving(cli, "--config", config) as api:
        for side in "base_label", "new_label":
            api.get("diff", 401, "a", base="now-5m..now", **{side: "project=theirs"})
