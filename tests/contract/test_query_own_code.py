"""The server tells as well as history does whose code a function is, and which one it is."""

import pytest

from contract.client import unique_service
from contract.pusher import PERIOD, Pusher, profile
from contract.windows import minutes_ago
from program import Wick

SITE = "/venv/lib/python3.12/site-packages"
SERVE = ("python3", ("serve (app.py)", f"{SITE}/flask/app.py", 5))
COPY = ("deepcopy (copy.py)", "/usr/lib/python3.12/copy.py", 9)


def answers(folder, server, counts, **labels):
    cli, service, first = Wick(folder), unique_service(), minutes_ago(15)
    pusher = Pusher({"state_dir": str(cli.state), "url": server.url})
    values = {stack: count * PERIOD for stack, count in counts.items()}
    for offset in range(0, 300, 30):
        pusher.submit(profile(service, values, **labels), start=first + offset)
    pusher.drain()
    pusher.kill()
    flags = [service, "--from", first, "--to", first + 300]
    for source in [], ["--server", server.url]:
        callers = cli.data(*flags, *source)["callers"]
        own = cli.data(*flags, *source, "--frames=own")["top"]
        assert [row["value"] for row in callers] == [row["self"] for row in own if row["self"]]
        yield [(row["name"], row["percent"], row.get("line")) for row in callers]


# Many samples come as trees of names, which have no paths.
@pytest.mark.parametrize("scale", [1, 1000])
def test_an_installed_application_is_known_by_its_label(tmp_path, pyroscope, scale):
    buy = ("buy (views.py)", f"{SITE}/shop/views.py", 12)
    counts = {(*SERVE, buy, COPY): 70 * scale, SERVE: 30 * scale}
    expected = [("buy (views.py)", 70, 12), ("[outside own code]", 30, None)]
    assert list(answers(tmp_path, pyroscope, counts, own_code="shop")) == [expected] * 2


@pytest.mark.parametrize("scale", [1, 1000])
def test_namesakes_stay_apart(tmp_path, pyroscope, scale):
    blog, cart = (("index (views.py)", f"/srv/{app}/views.py", 3) for app in ("blog", "cart"))
    counts = {(*SERVE, blog, COPY): 60 * scale, (*SERVE, cart, COPY): 40 * scale}
    expected = [("index (blog/views.py)", 60, 3), ("index (cart/views.py)", 40, 3)]
    assert list(answers(tmp_path, pyroscope, counts)) == [expected] * 2
