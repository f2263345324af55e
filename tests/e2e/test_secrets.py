"""What a workload keeps in its environment, arguments and stack never leaves it."""

import contextlib
import ctypes
import os
import uuid
import zlib

from contract.client import Pyroscope
from contract.gateway import Gateway
from e2e import runtimes
from e2e.jvm_programs import JDKS, java
from e2e.rig import cgroup_mounts, in_cgroup, running, wick

PYTHON = """import os, sys, time
def beat(token):
    for _ in range(20000): token = token[:]
while True:
    beat(sys.argv[-1] + os.environ["TOKEN"])
    time.sleep(0.01)
"""
NODE = """function beat(token) { for (let i = 0; i < 3e5; i++) token = token.trim(); return token }
setInterval(() => beat(process.argv.at(-1) + process.env.TOKEN), 10)
"""


def window_contents(path):
    """After a header of 20 bytes, a window is zstd frames."""
    packed, room = path.read_bytes(), ctypes.create_string_buffer(16 << 20)
    decompress = ctypes.CDLL("libzstd.so.1").ZSTD_decompress
    decompress.restype = ctypes.c_ssize_t
    size = decompress(
        room, ctypes.c_size_t(len(room)), packed[20:], ctypes.c_size_t(len(packed) - 20)
    )
    assert size >= 0
    return packed + room[:size]


def request_contents(request):
    """A pprof is gzipped inside the request."""
    start = request.body.find(b"\x1f\x8b\x08")
    inner = zlib.decompressobj(31).decompress(request.body[start:]) if start >= 0 else b""
    return f"{request.path}{request.headers}".encode() + request.body + inner


def traces_of(secret):
    """Any eight bytes of it, as text or as a word that was taken for an address."""
    pieces = [secret[at:][:8].encode() for at in range(len(secret) - 7)]
    return pieces + [piece[::-1].hex()[4:].encode() for piece in pieces]


def test_a_planted_secret_appears_nowhere(agent, build, cgroup, server, tmp_path):
    secret = uuid.uuid4().hex.upper()
    (tmp_path / "app.py").write_text(PYTHON)
    (tmp_path / "app.js").write_text(NODE)
    node = runtimes.program(runtimes.names("nodejs")[-1], "node")
    commands = [
        [build.native("pulse.c"), 1000, secret],
        ["/usr/bin/python3", "-X", secret, tmp_path / "app.py", "--token", secret],
        ["/usr/bin/python3", "-c", f"{PYTHON}# {secret}", secret],
        [node, "--conditions", secret, tmp_path / "app.js", secret],
        java(JDKS[-1], "-Xint", f"-Dtoken={secret}", "com.shop.Shop", "--token", secret),
    ]
    scope = cgroup(cgroup_mounts()[0], "secrets.scope")
    with contextlib.ExitStack() as stack:
        gateway = stack.enter_context(Gateway(Pyroscope(server.url)))
        agent.configure(pid=None, cgroup=scope, server=gateway.url, rate=499, log_level="debug")
        agent.configure(metrics_listen="127.0.0.1:0", type=["wall", "threads", "memory-growth"])
        stack.enter_context(agent.running())
        environment = {**os.environ, "TOKEN": secret}
        processes = [
            stack.enter_context(running(*in_cgroup(scope, *command), env=environment))
            for command in commands
        ]

        def places_seen():
            stacks = (frames for each in server.stored() for frames, _ in each.samples)
            names = {name for frames in stacks for name, _, _ in frames}
            return {name for name in names if name.startswith(("beat", "com.shop.Shop.main"))}

        agent.wait_for(lambda: len(places_seen()) == len(commands), "samples of every workload")
        assert agent.reload(protocol="ingest")
        agent.wait_for(lambda: "/ingest" in gateway.requests[-1].path, "a folded push")
        pids = [f"--pid={process.pid}" for process in processes]
        doctor = wick("doctor", "--config", agent.config, *pids, "--duration", "200ms")
        told = [doctor.stdout, doctor.stderr, str(agent.status()), agent.get("/metrics")[1]]
        agent.stop()

    outputs = {
        "pushes": b"".join(map(request_contents, gateway.requests)),
        "history": b"".join(map(window_contents, agent.state.glob("history/*.window"))),
        "other files": b"".join(p.read_bytes() for p in agent.state.rglob("*") if p.is_file()),
        "the log and reports": "".join([agent.log, *told]).encode(),
    }
    assert b"beat (app.js)" in outputs["pushes"] and b"beat (app.py)" in outputs["history"]
    for place, contents in outputs.items():
        assert not [trace for trace in traces_of(secret) if trace in contents], place
