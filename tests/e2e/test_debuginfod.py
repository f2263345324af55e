"""Names for stripped programs from a server of the test's own that speaks debuginfod's protocol."""

import base64
import http.server
import os
import subprocess
import threading

import pytest

from e2e.rig import RATE, WICK, Profile, record, running, wait_for, wick


class Server(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests = {}, []
        self.may_answer = threading.Event()
        self.may_answer.set()

    def offer(self, build_id, contents):
        self.files[f"/buildid/{build_id}/debuginfo"] = contents

    def asked_for(self, build_id):
        return [headers for path, headers in self.requests if build_id in path]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        self.server.may_answer.wait()
        body = self.server.files.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.may_answer.set()
        server.shutdown()


def stripped(build, name, folder):
    """The program, its build id and its debug file."""
    full, program, debug = build.job(name, "-g"), folder / name, folder / f"{name}.debug"
    subprocess.run(["objcopy", "--strip-all", full, program], check=True)
    subprocess.run(["objcopy", "--only-keep-debug", full, debug], check=True)
    notes = subprocess.check_output(["readelf", "-n", program], text=True)
    return program, notes.split("Build ID: ")[1].split()[0], debug.read_bytes()


def history(state):
    output = state / "out.folded"
    done = wick("get", "--state-dir", state, "-o", output)
    return Profile.parse(output.read_text() if done.returncode == 0 else "")


def test_record_waits_for_names_only_when_told_where_and_keeps_no_file(build, server, tmp_path):
    program, build_id, debug = stripped(build, "hidden", tmp_path)
    server.offer(build_id, debug)
    (temporary := tmp_path / "tmp").mkdir()
    environment = {**os.environ, "DEBUGINFOD_URLS": server.url, "TMPDIR": str(temporary)}
    assert record("--", program, 100, env=environment).share("run", "hidden") == 0
    assert server.requests == []

    urls = [f"{server.url}/empty", server.url.replace("//", "//me:pw@")]
    profile = record(*(f"--debuginfod={url}" for url in urls), "--", program, 200, env=environment)
    profile.require(0.9, "main", "run", "hidden")
    sent = [headers["Authorization"] for headers in server.asked_for(build_id)]
    assert sent == [None, "Basic " + base64.b64encode(b"me:pw").decode()]
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("fault", ["with that build id", "over 32768 bytes"])
def test_a_wrong_or_huge_file_gives_no_names(build, server, tmp_path, fault):
    program, build_id, debug = stripped(build, "hidden", tmp_path)
    other = stripped(build, "impostor", tmp_path)[2]
    server.offer(build_id, other if "build id" in fault else debug + bytes(1 << 16))
    flags = ["--debuginfod", server.url, "--debuginfod-cache-size", "64KiB", "--rate", RATE]
    done = wick("record", *flags, "-o", tmp_path / "out.folded", "--", program, 100)
    assert done.returncode == 0 and fault in done.stderr
    assert ";run;" not in (tmp_path / "out.folded").read_text()


def test_the_agent_goes_on_while_the_server_hangs_and_names_later_windows(build, server, tmp_path):
    program, build_id, debug = stripped(build, "hidden", tmp_path)
    server.offer(build_id, debug)
    server.may_answer.clear()
    (cache := tmp_path / "debuginfo").mkdir()
    (cache / "0123456789.debug").write_bytes(bytes(1 << 20))
    command = [WICK, "agent", "--state-dir", tmp_path, "--interval", "200ms", "--rate", 199]
    command += ["--debuginfod", server.url, "--debuginfod-cache-size", "1MiB"]
    with running(*command, "--", program, 600000):
        wait_for(lambda: server.requests and history(tmp_path).total > 50, "unnamed windows")
        assert history(tmp_path).share("run", "hidden") == 0
        server.may_answer.set()
        wait_for(lambda: history(tmp_path).through("run", "hidden").total > 20, "named windows")
    assert len(server.asked_for(build_id)) == 1
    assert (cache / f"{build_id}.debug").exists() and not (cache / "0123456789.debug").exists()


def test_a_cache_that_is_a_link_is_not_followed(build, server, tmp_path):
    program, build_id, debug = stripped(build, "hidden", tmp_path)
    server.offer(build_id, debug)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "debuginfo").symlink_to("elsewhere")
    command = [WICK, "agent", "--state-dir", tmp_path, "--interval", "200ms"]
    with running(
        *command, "--debuginfod", server.url, "--", program, 600000, stderr=subprocess.PIPE
    ) as agent:
        assert any(b"debuginfod: cannot get" in line for line in agent.stderr)
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_a_hanging_server_does_not_hold_up_the_agents_end(build, server, tmp_path):
    program = stripped(build, "hidden", tmp_path)[0]
    server.may_answer.clear()
    command = [WICK, "agent", "--state-dir", tmp_path, "--interval", "200ms"]
    with running(*command, "--debuginfod", server.url, "--", program, 600000) as agent:
        wait_for(lambda: server.requests, "a request")
        agent.terminate()
        agent.wait(30)
    assert list((tmp_path / "debuginfo").iterdir()) == []
