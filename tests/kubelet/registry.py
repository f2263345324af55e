"""A registry that stands in for every other, so that containerd pulls as it does on a real node."""

import hashlib
import http.server
import json
import pathlib
import threading

IMAGES = pathlib.Path("/opt/images")


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        *repository, kind, reference = self.path.partition("?")[0].split("/")[2:]
        if kind == "blobs":
            body = (IMAGES / reference).read_bytes()
        else:
            body = self.server.manifests.get(f"{'/'.join(repository)}:{reference}", b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "application/vnd.oci.image.manifest.v1+json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Docker-Content-Digest", digest_of(body))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


def digest_of(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class Registry(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 5000), Handler)
        self.manifests = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def push(self, image, name):
        """Gives the image's id, in the 12 digits that Wick keeps."""
        manifest = (IMAGES / image).read_bytes()
        self.manifests[name] = manifest
        self.manifests[f"{name.partition(':')[0]}:{digest_of(manifest)}"] = manifest
        return json.loads(manifest)["config"]["digest"][7:19]
