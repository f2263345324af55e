"""The application's own functions: --frames, --own, --sort, and names that are shared."""

import json
import re
import time

import pytest

from cli import pprof_files
from cli.pprof_files import Frame, script
from cli.test_cli_get import on_terminal

SITE = "/srv/venv/lib/python3.12/site-packages"
EVAL = Frame("_PyEval_EvalFrameDefault")
DISPATCH = ("python3", EVAL, script("dispatch", f"{SITE}/flask/app.py"), EVAL)
QUERY = script("execute", f"{SITE}/sqlalchemy/engine/base.py")


def get(cli, counts, *flags):
    return cli.data("--file", pprof_files.write(cli, "a.pprof", counts), "--top=99", *flags)


def selves(data):
    return {row["name"]: row["self_percent"] for row in data["top"] if row["self"]}


@pytest.fixture
def shop(cli):
    fetch = script("fetch_items", "/srv/shop/store.py", 12)
    counts = {
        (*DISPATCH, fetch, EVAL, QUERY, "python3.11+0x4fee40"): 60,
        (*DISPATCH, fetch._replace(line=14)): 8,
        (*DISPATCH, script("render", "/srv/shop/views.py", 3), "write", "vfs_write [k]"): 2,
        (*DISPATCH, "python3.11+0x4fee40"): 25,
        ("python3", "start_thread", "_PyGC_Collect"): 5,
    }
    return pprof_files.write(cli, "shop.pprof", counts)


def test_callers_are_the_table_of_own_frames(cli, shop):
    data = cli.data("--file", shop)
    assert data["top"][0]["name"] == "python3.11+0x4fee40" and data["metadata"]["has_interpreter"]
    assert [(row["name"], row["percent"], row.get("line")) for row in data["callers"]] == [
        ("fetch_items (store.py)", 68, 12),
        ("render (views.py)", 2, 3),
        ("[outside own code]", 30, None),
    ]
    own = cli.data("--file", shop, "--frames=own")
    assert list(selves(own).items()) == [(row["name"], row["percent"]) for row in data["callers"]]


def test_language_frames_keep_the_kernel_and_every_total(cli, shop):
    assert selves(cli.data("--file", shop, "--frames=language")) == {
        "execute (base.py)": 60,
        "dispatch (app.py)": 25,
        "fetch_items (store.py)": 8,
        "[interpreter]": 5,
        "vfs_write [k]": 2,
    }


def test_files_keep_every_frame_unless_told_otherwise(cli, shop):
    for name, flags in ("all", []), ("own", ["--frames=own"]):
        cli.run("get", "--file", shop, "-o", f"{name}.folded", *flags)
    assert "0x4fee40" in (cli.directory / "all.folded").read_text()
    assert (cli.directory / "own.folded").read_text() == (
        "python3;[outside own code] 30\n"
        "python3;fetch_items (store.py) 68\n"
        "python3;render (views.py) 2\n"
    )


def test_a_saved_page_opens_without_the_interpreter_and_holds_all_frames(cli, shop):
    cli.run("get", "--file", shop, "-o", "shop.html")
    page = (cli.directory / "shop.html").read_text()
    answer = json.loads(page.rpartition('id="answer">')[2].rpartition("</script>")[0])
    first = [answer[key]["top"][0]["name"] for key in ("data", "all_frames")]
    assert first == ["execute (base.py)", "python3.11+0x4fee40"]


def test_the_terminal_leads_with_own_functions_and_their_lines(cli, shop):
    text = cli.run("get", "--file", shop).stdout
    assert re.fullmatch(
        r" +68\.0% +680ms  store\.py:12 +fetch_items \(store\.py\)", text.split("\n")[4]
    )
    assert "0x4fee40" not in text
    assert "0x4fee40" in cli.run("get", "--file", shop, "--frames=all").stdout


@pytest.mark.parametrize("ways", [1, 6])
def test_the_graph_folds_no_own_function_away(cli, ways):
    def library(name, count):
        return [script(f"{name}{at}", f"{SITE}/starlette/routing.py") for at in range(count)]

    quote = script("quote", "/app/main.py", 9)
    counts = {
        ("python3", *library(f"route{way}_", 24), quote, *library("copy", 30)): 750 / ways
        for way in range(ways)
    }
    counts[("python3", *library("loop", 50))] = 250
    shown = on_terminal(cli, 100, "--file", pprof_files.write(cli, "a.pprof", counts))
    graph = shown.partition("Top ")[0]
    shares = re.findall(r"([\d.]+)%\s+quote \(main\.py\)", re.sub(r"\x1b\[\d+m", "", graph))
    assert sum(map(float, shares)) == 75 and graph.count("\n") <= 44


def test_own_replaces_the_guess(cli, shop):
    assert selves(cli.data("--file", shop, "--frames=own", "--own=sqlalchemy/|^render")) == {
        "execute (base.py)": 60,
        "render (views.py)": 2,
        "[outside own code]": 38,
    }
    (warning,) = cli.data("--file", shop, "--own=absent")["metadata"]["warnings"]
    assert "--own matches no" in warning
    assert "--own" in cli.run("get", "--file", shop, "--own=(", status=2).stderr


def test_the_table_can_go_by_total(cli, shop):
    rows = cli.data("--file", shop, "--sort=total", "--frames=language", "--top=3")["top"]
    assert [row["total_percent"] for row in rows] == [100, 95, 68]


@pytest.mark.parametrize(
    "own, others",
    [
        (
            script("total", "/app/lib/cart.js"),
            [script("next", "/app/node_modules/router/index.js"), Frame("emit (node:events)")],
        ),
        (
            script("copy", "/usr/src/app/copy.py"),
            [
                script("deepcopy", "/usr/local/lib/python3.13/copy.py"),
                script("get", "/usr/lib/python3/dist-packages/requests/api.py"),
                Frame("__init__ (<string>)", "<string>"),
            ],
        ),
        (
            Frame("io.acme.Cart.total", "Cart.java"),
            [
                Frame("io.netty.buffer.ByteBuf.get"),
                Frame("java.util.HashMap.get"),
                Frame("deflate"),
            ],
        ),
        (
            Frame("shop/cart.Total", "/src/cart/cart.go"),
            [
                Frame("example.org/money.Add", "/go/pkg/mod/example.org/money@v1.0.0/add.go"),
                Frame("encoding/json.Marshal", "/usr/local/go/src/encoding/json/encode.go"),
            ],
        ),
        (
            Frame("read", "/build/src/table.c"),
            [Frame("YAML::Load", "/build/third_party/yaml/load.cpp"), Frame("memcpy")],
        ),
        (
            Frame("shop::cart::total"),
            [
                Frame("serde_json::ser::to_vec"),
                Frame("<alloc::vec::Vec<T> as core::ops::Drop>::drop"),
            ],
        ),
    ],
)
def test_libraries_count_as_their_caller(cli, own, others):
    counts = {("svc", own, other): 10 for other in others}
    assert [row["name"] for row in get(cli, counts)["callers"]] == [own.name]


@pytest.mark.parametrize(
    "own_code, own, other",
    [
        ("shop", script("buy", f"{SITE}/shop/views.py"), script("add", f"{SITE}/shopify/api.py")),
        ("com.shop", Frame("com.shop.Cart.add", "C.java"), Frame("net.odd.Money.add", "M.java")),
    ],
)
def test_the_packages_that_a_process_showed_are_its_own(cli, own_code, own, other):
    path = pprof_files.write(cli, "a.pprof", {("svc", own, other): 10})
    cli.remember(path, time.time(), service_name="api", own_code=own_code)
    assert [row["name"] for row in cli.data("api", "-o", "api.pb.gz")["callers"]] == [own.name]
    assert [row["name"] for row in cli.data("--file", "api.pb.gz")["callers"]] == [own.name]


def test_with_no_own_code_libraries_take_its_place(cli):
    path = pprof_files.write(cli, "a.pprof", {(*DISPATCH, QUERY, "_PyObject_New"): 10})
    assert cli.data("--file", path)["callers"][0]["name"] == QUERY.name
    assert "no code looks like the program's own" in cli.run("get", "--file", path).stdout


def test_functions_of_one_name_have_their_own_rows_and_can_be_hidden(cli):
    counts = {
        (*DISPATCH, script("index", "/srv/blog/views.py")): 31,
        (*DISPATCH, script("index", "/srv/cart/views.py")): 28,
        (*DISPATCH, script("report", "/srv/admin/views.py")): 40,
        (*DISPATCH, script("search", "/usr/lib/python3.11/re/__init__.py")): 1,
    }
    names = ["report (views.py)", "index (blog/views.py)", "index (cart/views.py)"]
    assert list(selves(get(cli, counts))) == [*names, "search (re/__init__.py)"]
    left = get(cli, counts, "--hide", r"^index \(blog/views\.py\)$|^search \(re/")
    assert list(selves(left)) == [names[0], "index (views.py)"]
    assert list(selves(get(cli, counts, "--focus", "index"))) == names[1:]


@pytest.mark.parametrize(
    "frames, names",
    [
        (
            [script("(anonymous)", "/app/routes.js", line + 1, line) for line in (5, 20)],
            ["(anonymous) (routes.js:5)", "(anonymous) (routes.js:20)"],
        ),
        (
            [Frame("init", "/src/net.c", 4), Frame("init", "/src/disk.c", 4)],
            ["init (net.c)", "init (disk.c)"],
        ),
        ([Frame("scan", "/src/db.cpp", 4), Frame("scan", "/usr/include/c++/12/vector")], ["scan"]),
        (
            [script("buy", f"/srv/{at}/views.py") for at in ("releases/a1", "releases/b2")],
            ["buy (views.py)"],
        ),
        (
            [script("buy", f"/srv/{at}/views.py") for at in ("shop-1.9.3", "shop-1.10.0")],
            ["buy (views.py)"],
        ),
        (
            [script("buy", f"/srv/api/{at}/views.py") for at in ("v1", "v2")],
            ["buy (v1/views.py)", "buy (v2/views.py)"],
        ),
    ],
)
def test_what_counts_as_one_function(cli, frames, names):
    counts = {("svc", frame): 10 - at for at, frame in enumerate(frames)}
    assert list(selves(get(cli, counts))) == names


def test_a_function_that_moves_between_versions_stays_one_row(cli):
    for version, line in (1, 10), (2, 80):
        path = pprof_files.write(cli, "a.pprof", {("svc", script("buy", "/a.py", line, line)): 10})
        cli.remember(path, time.time() - 45 + 15 * version, service_name="api", version=version)
    assert selves(cli.data("api")) == {"buy (a.py)": 100}


def test_lines_that_only_call_do_not_crowd_out_those_with_self_time(cli):
    counts = {("svc", Frame("run", "a.c", line), f"step{line}"): 20 for line in range(1, 13)}
    counts.update({("svc", Frame("run", "a.c", line)): line - 15 for line in range(21, 25)})
    (row,) = (row for row in get(cli, counts, "--locations")["top"] if row["name"] == "run")
    assert len(row["lines"]) == 10
    assert [line["line"] for line in row["lines"] if line["self"]] == [24, 23, 22, 21]


def test_a_table_of_all_services_says_whose_each_row_is(cli):
    for service, text in ("api", "api;parse 60\napi;memcpy 5\n"), ("db", "db;memcpy 35\n"):
        cli.remember(cli.file("w.folded", text), time.time(), service_name=service)
    rows = [(row["name"], row["service"]) for row in cli.data("--top=2")["top"]]
    assert rows == [("parse", "api"), ("memcpy", "db")]
    assert "   2   40.0%    40.0%  db       memcpy\n" in cli.run("get").stdout
    assert "service" not in cli.data("api")["top"][0]
