"""Loopback servers that keep what a profiler pushes, and decode it only once the run is over."""

import concurrent.futures
import contextlib
import dataclasses
import re
import socket
import socketserver
import threading
import time

from contract import wire
from contract.client import PUSH, Answer
from contract.loopback import LoopbackServer
from contract.uploads import decode_pprof, decode_push
from e2e.rig import is_whole

UNNAMED = re.compile(r"\+0x[0-9a-f]+$|^\[(unknown|anonymous|python|jvm|node)\]")


@dataclasses.dataclass
class Stack:
    samples: int
    is_whole: bool
    frames: int
    named_frames: int
    sampled_by: float = 0  # its own time, or else the end of its window
    arrived: float = 0


class PyroscopeSink(LoopbackServer):
    def __init__(self, rate):
        super().__init__()
        self.rate = rate
        self.port = self.server_port
        self.pushes = []

    def answer(self, request):
        if request.path != PUSH:
            return Answer(404)
        self.pushes.append((time.time(), request.body))
        return Answer(200)

    def decode(self, arrived, body):
        for upload in (each for pushed in decode_push(body) for each in decode_pprof(*pushed)):
            for frames, value in upload.samples:
                names = [name for name, _, _ in frames]
                named = sum(not UNNAMED.search(name) for name in names[1:])
                samples = round(value * self.rate / 1e9)
                end = (upload.time_ns + upload.duration_ns) / 1e9
                yield Stack(samples, is_whole(names), len(names) - 1, named, end, arrived)


class OtlpSink:
    SERVICE = "opentelemetry.proto.collector.profiles.v1development.ProfilesService"
    MESSAGES = {
        "Request": "1 resources *Resource, 2 tables Tables",
        "Resource": "2 scopes *Scope",
        "Scope": "2 profiles *Profile",
        "Profile": "2 samples *Sample",
        "Sample": "1 stack int32, 5 times *fixed64",
        "Tables": "2 locations *Location, 3 functions *Function, 6 attributes *Attribute, "
        "7 stacks *Stack",
        "Stack": "1 locations *int32",
        "Location": "3 lines *Line, 4 attributes *int32",
        "Line": "1 function int32",
        "Function": "1 name int32",
        "Attribute": "2 value Value",
        "Value": "1 text bytes",
    }

    def __init__(self, rate):
        import grpc

        self.request = wire.declare(self.MESSAGES)["Request"]
        self.pushes = []
        methods = {"Export": grpc.unary_unary_rpc_method_handler(self.export)}
        self.server = grpc.server(
            concurrent.futures.ThreadPoolExecutor(1),
            [grpc.method_handlers_generic_handler(self.SERVICE, methods)],
            options=[("grpc.max_receive_message_length", 64 << 20)],
        )
        self.port = self.server.add_insecure_port("127.0.0.1:0")

    def export(self, body, context):
        self.pushes.append((time.time(), body))
        return b""

    def decode(self, arrived, body):
        request = self.request.FromString(body)
        tables = request.tables
        kinds = [each.value.text for each in tables.attributes]
        aborts = [b"abort-marker" in (kinds[i] for i in at.attributes) for at in tables.locations]
        named = [
            any(tables.functions[n.function].name for n in at.lines) for at in tables.locations
        ]
        profiles = (p for each in request.resources for s in each.scopes for p in s.profiles)
        for sample in (sample for profile in profiles for sample in profile.samples):
            frames = tables.stacks[sample.stack].locations
            whole = not any(aborts[at] for at in frames)
            names = sum(named[at] for at in frames)
            yield Stack(len(sample.times), whole, len(frames), names, min(sample.times) / 1e9)

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *error):
        self.server.stop(0).wait()


class Relay(socketserver.ThreadingTCPServer):
    """Counts the bytes that reach a sink, as they are on the wire."""

    daemon_threads = True
    request_queue_size = LoopbackServer.request_queue_size

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.target, self.bytes = port, 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, client, address):
        with socket.create_connection(("127.0.0.1", self.target)) as sink:
            threading.Thread(target=self.copy, args=(sink, client, 0), daemon=True).start()
            self.copy(client, sink, 1)

    def copy(self, source, target, weight):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                self.bytes += weight * len(data)
                target.sendall(data)

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
