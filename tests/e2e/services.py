"""Debian's own servers and tools, and two programs of ours, each under load.

Each is a context manager that gives the process to profile. The servers come from the packages
that `packaging/install-deps test` unpacks without starting them.
"""

import contextlib
import functools
import os
import pathlib
import pwd
import shutil
import socket
import subprocess

from e2e.builds import toolchains
from e2e.rig import running, wait_for

UNPACKED = pathlib.Path(os.environ.get("WICK_TEST_SERVERS", "/var/cache/wick-tests"))
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(port):
    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_for(answers, f"port {port}")


@contextlib.contextmanager
def redis(build, folder):
    port = free_port()
    # As in Debian's package, the server is a link to the checker.
    (folder / "redis-server").symlink_to("/usr/bin/redis-check-rdb")
    options = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder]
    with running(folder / "redis-server", *options, **QUIET) as server:
        wait_for_port(port)
        load = ["-h", "127.0.0.1", "-p", port, "-r", 10000, "-P", 8, "-n", 20000, "-l"]
        with running("timeout", 300, "redis-benchmark", *load, **QUIET):
            yield server


@contextlib.contextmanager
def nginx(build, folder):
    port = free_port()
    shutil.copy("/usr/share/common-licenses/GPL-3", folder / "page.html")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(request.split(), cwd=folder, check=True, **QUIET)
    paths = "".join(
        f"{kind}_temp_path {folder};" for kind in "client_body proxy fastcgi uwsgi scgi".split()
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; pid {folder}/pid; error_log stderr; events {{}} http {{ {paths}"
        f" access_log {folder}/log; gzip on; keepalive_requests 4; server {{ root {folder};"
        f" listen 127.0.0.1:{port} ssl; ssl_certificate cert; ssl_certificate_key key;"
        " ssl_session_cache off; ssl_session_tickets off; } }"
    )
    command = [UNPACKED / "usr/sbin/nginx", "-e", "stderr", "-c", folder / "nginx.conf"]
    with running(*command) as server:
        wait_for_port(port)
        load = ["-t1", "-c4", "-d300s", "-HAccept-Encoding: gzip"]
        with running("wrk", *load, f"https://127.0.0.1:{port}/page.html", **QUIET):
            yield server


@contextlib.contextmanager
def postgres(build, folder):
    tools = UNPACKED / "usr/lib/postgresql/15/bin"
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    port = free_port()
    environment = {"PATH": os.environ["PATH"], "PGHOST": "127.0.0.1", "PGPORT": str(port)}
    user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "cwd": folder, "env": environment}
    run = functools.partial(subprocess.run, **user, **QUIET)
    run([tools / "initdb", "--no-sync", "--auth=trust", "data"], check=True)
    options = ["-D", "data", "-F", "-h", "127.0.0.1", "-k", "", "-c", "jit=off"]
    with running(tools / "postgres", *options, **user, **QUIET) as server:
        try:
            wait_for(lambda: run([tools / "pgbench", "-i", "postgres"]).returncode == 0, "postgres")
            with running(tools / "pgbench", "-c2", "-T300", "postgres", **user, **QUIET):
                yield server
        finally:
            # Its backends leave the process group, and its shared memory outlives a kill.
            server.send_signal(3)
            server.wait()


@contextlib.contextmanager
def xz(build, folder):
    source = UNPACKED / "usr/lib/postgresql/15/bin/postgres"
    with running("sh", "-c", f"while :; do xz -T2 --block-size=2M -c {source}; done", **QUIET) as p:
        yield p


@contextlib.contextmanager
def gxx(build, folder):
    (folder / "source.cpp").write_text(
        "#include <regex>\nbool f(const char* s) { return std::regex_search(s, std::regex(s)); }\n"
    )
    with running("sh", "-c", "while :; do g++ -O2 -c source.cpp; done", cwd=folder) as loop:
        yield loop


def go(build, folder):
    return running(build.go(toolchains("go")[-1], "go_http"))


def rust(build, folder):
    return running(build.rust(toolchains("rustc")[0], "-g"))


SERVICES = {each.__name__: each for each in (redis, postgres, nginx, xz, gxx, go, rust)}
