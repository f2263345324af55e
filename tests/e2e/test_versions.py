"""The name, version and own code of real services, through restarts, helpers and deploys."""

import contextlib
import json
import shutil
import signal
import subprocess

import pytest

from e2e.builds import toolchains
from e2e.containers import Podman
from e2e.hosts import tool, write
from e2e.jvm_programs import JDKS, home
from e2e.rig import wait_for, wick

# It keeps a little busy from the moment that it is imported, so that it needs no client.
BUSY = """import threading, time
def {0}():
    while True: sum(range(30000)); time.sleep(0.01)
threading.Thread(target={0}, daemon=True).start()
"""
BUSY_JS = "setInterval(function {0}() {{ for (let i = 0; i < 2e6; i++); }}, 10);\n"
BUSY_JAVA = """package com.shop;
public class {0} {{
  public static void main(String[] arguments) throws Exception {{
    for (;;) {{ new int[{1}].toString(); Thread.sleep(1); }}
  }}
}}"""


def test_gunicorn_changes_its_version_only_when_it_loads_new_code(host, build, tmp_path):
    helper = ["timeout", "1", str(build.native("pulse.c")), "3000"]
    helper = f"import subprocess\nsubprocess.Popen({helper})\n"
    shop = write(tmp_path / "shop", {"wsgi.py": helper + "import prices\napp = print\n"})
    write(shop, {"prices.py": BUSY.format("old_price")})
    command = [tool("gunicorn"), "--workers=2", f"--bind=unix:{tmp_path}/socket", "wsgi:app"]
    with host.run(*command, unit="shop.service", cwd=shop) as master:
        wait_for(lambda: "master" in open(f"/proc/{master.pid}/cmdline").read(), "its title")
        with host.agent.running():
            old = host.wait_for("shop", "old_price")
            (shop / "prices.py").touch()
            master.send_signal(signal.SIGHUP)
            host.agent.counts("windows", 3)
            write(shop, {"prices.py": BUSY.format("new_price")})
            host.agent.stop()
        with host.agent.running():
            assert host.wait_for("shop", "old_price") == old
            assert host.labels("version", "shop", "beat") == {old}
            assert host.labels("version") - {None} == {old}
            assert host.last_deploy("shop") == "no_deploy"

            master.send_signal(signal.SIGHUP)
            new = host.wait_for("shop", "new_price")
            host.agent.counts("windows", 3)
            assert host.labels("version") - {None} == {old, new}
            assert host.last_deploy("shop") == (old, new)


def test_python_and_node_servers_are_named_after_their_applications(host, tmp_path):
    celery = "import celery\napp = celery.Celery(broker='memory://')\n"
    titled = "process.title = 'renamed';\n"
    write(
        tmp_path,
        {
            "blog/app/__init__.py": "",
            "blog/app/main.py": BUSY.format("serve") + "async def app(*_): pass\n",
            "mail/mail.py": BUSY.format("send") + celery,
            "search/main.py": BUSY.format("look")
            + "import setproctitle\nsetproctitle.setproctitle('renamed')\ntime.sleep(99)\n",
            "cart/dist/index.js": titled + BUSY_JS.format("total"),
            "billing.js": BUSY_JS.format("bill"),
            "orders/index.js": BUSY_JS.format("order"),
        },
    )
    apps = [{"script": "billing.js"}, {"script": "orders/index.js", "name": "pay", "instances": 2}]
    write(tmp_path, {"pm2.json": json.dumps({"apps": apps})})
    host.environment["PM2_HOME"] = str(tmp_path / "pm2")
    commands = {
        "blog": ["uvicorn", "--uds=socket", "--workers=2", "--lifespan=off", "app.main:app"],
        "mail": ["celery", "--app=mail", "worker", "--concurrency=1"],
        "search": ["python", "main.py"],
        "cart": ["node", "dist/index.js"],
        "": ["pm2-runtime", "pm2.json"],
    }
    expected = {"serve": "blog", "send": "mail-celery", "look": "search"}
    expected |= {"total": "cart", "bill": "billing", "order": "pay"}
    with contextlib.ExitStack() as stack:
        started = {
            folder: stack.enter_context(host.run(*command, cwd=tmp_path / folder))
            for folder, command in commands.items()
        }
        # pm2 gives its children sessions of their own, and ends them when it is asked to stop.
        stack.callback(lambda: (started[""].terminate(), started[""].wait(60)))
        for each in (started["search"], started["cart"]):
            wait_for(lambda: "renamed" in open(f"/proc/{each.pid}/cmdline").read(), "a title")
        stack.enter_context(host.agent.running())
        versions = [host.wait_for(name, function) for function, name in expected.items()]
    assert len(set(versions)) == len(versions)
    for (function, name), version in zip(expected.items(), versions):
        assert host.labels("version", name) == {version}, name


def test_a_jar_on_the_class_path_is_a_deploy_and_names_the_own_code(host, tmp_path):
    jdk = home(JDKS[-1]) / "bin"
    write(tmp_path, {f"{name}.java": BUSY_JAVA.format(name, 9999) for name in ("Cart", "Mail")})
    (tmp_path / "lib").mkdir()

    def jar(path, *sources):
        shutil.make_archive(tmp_path / "made", "zip", tmp_path / "classes", *sources)
        (tmp_path / "made.zip").rename(tmp_path / path)

    def java(main):
        return host.run(jdk / "java", "-Xint", "-cp", "lib/*", main, cwd=tmp_path)

    javac = [jdk / "javac", "-J-XX:TieredStopAtLevel=1", "-d", "classes", "Cart.java", "Mail.java"]
    subprocess.run(javac, cwd=tmp_path, check=True)
    jar("lib/shop-1.0.jar", "com")
    with host.agent.running():
        with java("com.shop.Cart"), java("com.shop.Mail"):
            old = host.wait_for("com.shop.Cart")
            assert host.wait_for("com.shop.Mail") != old
        write(tmp_path, {"classes/rates.txt": "7"})
        jar("lib/rates-2.0.jar", "rates.txt")
        with java("com.shop.Cart"):
            host.agent.wait_for(lambda: host.labels("version", "com.shop.Cart") - {old}, "it")
            new = host.wait_for("com.shop.Cart")
            host.agent.counts("windows", 2)
    assert host.last_deploy("com.shop.Cart") == (old, new)
    assert host.labels("own_code", "com.shop.Cart") == {"com.shop"}


def test_compiled_programs_keep_their_names_and_go_names_its_module(host, build, tmp_path):
    pulse = build.native("pulse.c")
    for name in ("billing-1.2.3", "shop"):
        shutil.copy(pulse, tmp_path / name)
    headers = subprocess.check_output(["readelf", "-l", pulse], text=True)
    loader = headers.split("interpreter: ")[1].split("]")[0]
    with (
        host.run(tmp_path / "billing-1.2.3", 1000),
        host.run(loader, "--inhibit-cache", "./shop", 1000, cwd=tmp_path),
        host.run(build.go(toolchains("go")[-1], "go_http"), stdout=subprocess.DEVNULL),
        host.agent.running(),
    ):
        assert host.wait_for("billing") == host.wait_for("shop")
        host.wait_for("go_http")
    assert host.labels("own_code", "go_http") == {"go_http"}
    assert host.labels("own_code", "shop") == {None}


@pytest.mark.parametrize("way", ["RUNPATH", "RPATH", "LD_LIBRARY_PATH"])
def test_a_program_has_the_version_of_its_own_libraries_too(host, build, tmp_path, way):
    def install(name, source, *flags):
        (tmp_path / "source.c").write_text(source)
        (tmp_path / "lib").mkdir(exist_ok=True)
        command = ["gcc", "-shared", "source.c", "-o", "new", "-Wl,--no-as-needed", *flags]
        subprocess.run(command, cwd=tmp_path, check=True)
        (tmp_path / "new").replace(tmp_path / "lib" / name)

    install("libtax.so", "int rate = 1;")
    own_path = ["-Wl,-rpath,$ORIGIN"] if way == "RUNPATH" else []
    install("libcart.so", "int cart;", "-Llib", "-ltax", *own_path)
    flags = ["-Wl,--no-as-needed", f"-L{tmp_path}/lib", "-lcart", "-lz"]
    flags.append(f"-Wl,-rpath-link,{tmp_path}/lib")
    if way == "LD_LIBRARY_PATH":
        host.environment[way] = "lib"
    else:
        flags.append(f"-Wl,-rpath,$ORIGIN/lib,--{'dis' if way == 'RPATH' else 'en'}able-new-dtags")
    shop = shutil.copy(build.native("pulse.c", *flags), tmp_path / "shop")
    with host.agent.running():
        with host.run(shop, 3000, cwd=tmp_path):
            old = host.wait_for("shop")
            install("libtax.so", "int rate = 2;")
            assert host.wait_for("shop") == old
        host.agent.counts("windows", 2)
        with host.run(shop, 3000, cwd=tmp_path):
            new = host.wait_for("shop")
        host.agent.counts("windows", 2)
    assert host.labels("version", "shop") - {None} == {old, new}
    assert host.last_deploy("shop") == (old, new)


def test_a_moving_tag_follows_its_image(build, public_folder, tmp_path):
    podman, ids = Podman(public_folder / "tags"), []
    podman.folder.mkdir()
    flags = ["--state-dir", tmp_path / "state", "--container-dir", podman.storage, "--rate=499"]
    try:
        for extra in ([], [build.native("pulse.c")]):
            podman.make_image("localhost/web:main", build.job("serve", "-static"), *extra)
            ids.append(podman("inspect", "--format={{.Id}}", "localhost/web:main")[:12])
            run = podman.run_command("--name=web", "localhost/web:main", "serve", 300)
            assert wick("agent", *flags, "--", *run).returncode == 0
    finally:
        podman.close()
    listed = json.loads(wick("services", *flags[:2], "--json").stdout)["data"]["services"]
    (web,) = [row for row in listed if row["name"] == "web"]
    assert set(web["versions"]) == set(ids) and len(set(ids)) == 2
