"""The page in headless Chromium, against real servers; and what it costs other commands."""

import os
import pathlib
import re
import struct
import subprocess

from api import serving
from web.browser import run_specs
from web.world import world


def test_the_page_in_a_browser(cli):
    with world(cli) as known:
        run_specs(known, *os.environ.get("WICK_TEST_SPECS", "specs/").split())


def test_the_page_is_served_under_a_strict_policy_and_with_no_token(cli):
    with serving(cli, "--api-token", "secret") as api:
        page = api.request("/?service=api")
        assert api.request("/", headers={"Host": "other.test"}).status == 400
    assert page.status == 200 and page.headers["Content-Type"] == "text/html; charset=utf-8"
    policy = dict(
        each.split(" ", 1) for each in page.headers["Content-Security-Policy"].split("; ")
    )
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert policy["connect-src"] == "'self'"
    for kind in "script-src", "style-src":
        assert re.fullmatch(r"'sha256-\S+'", policy[kind])


def resident_pages(binary, pid):
    """Of the binary's section that holds the page."""
    sections = subprocess.check_output(["readelf", "--sections", "--wide", binary], text=True)
    found = re.search(r"\.wick_page +PROGBITS +(\w+) \w+ (\w+)", sections)
    maps = pathlib.Path(f"/proc/{pid}/maps").read_text().splitlines()
    base = next(int(line.split("-")[0], 16) for line in maps if line.endswith(str(binary)))
    size = os.sysconf("SC_PAGE_SIZE")
    with open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap:
        pagemap.seek((base + int(found[1], 16)) // size * 8)
        entries = pagemap.read(int(found[2], 16) // size * 8)
    return sum(entry >> 63 for (entry,) in struct.iter_unpack("Q", entries))


def test_the_page_is_not_resident_until_it_is_asked_for(cli):
    with serving(cli) as api:
        api.get("plan")
        assert resident_pages(cli.binary, api.process.pid) == 0
        api.request("/")
        assert resident_pages(cli.binary, api.process.pid) > 0
