"""Runs `wick serve`, and holds each of its answers to the OpenAPI description."""

import contextlib
import http.client
import json
import pathlib
import re
import subprocess
import urllib.parse

import jsonschema  # type: ignore

from contract.client import Answer

DESCRIPTION = pathlib.Path(__file__).parents[1] / "src/explore/serve/openapi.json"


def _closed(schema):
    """Clients must allow for new fields, but the description may not leave one out."""
    if "properties" in schema and "required" in schema:
        schema["additionalProperties"] = False
    return schema


SPEC = json.loads(DESCRIPTION.read_text(), object_hook=_closed)


def resolved(item):
    if "$ref" not in item:
        return item
    _, _, section, name = item["$ref"].split("/")
    return SPEC["components"][section][name]


class Api:
    def __init__(self, process, port, token=None):
        self.process, self.port, self.token = process, port, token

    def request(self, path, method="GET", body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        with contextlib.closing(connection):
            made_up = {"Authorization": f"Bearer {self.token}"} if self.token else {}
            connection.request(method, path, body, {**made_up, **(headers or {})})
            reply = connection.getresponse()
            return Answer(reply.status, reply.read(), dict(reply.getheaders()))

    def get(self, route, status=200, token=None, **parameters):
        """The answer's data, or its error."""
        path = f"/api/v1/{route}"
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        query = urllib.parse.urlencode(parameters, doseq=True)
        answer = self.request(f"{path}?{query}", headers=headers)
        assert answer.status == status, answer.body
        described = resolved(SPEC["paths"][path]["get"]["responses"][str(status)])
        schema = described["content"][answer.headers["Content-Type"]]["schema"]
        whole = {**schema, "components": SPEC["components"]}
        jsonschema.Draft202012Validator(whole).validate(answer.json())
        return answer.json()["data" if status == 200 else "error"]


@contextlib.contextmanager
def serving(cli, *arguments):
    command = [cli.binary, "serve", "--listen", "127.0.0.1:0", *map(str, arguments)]
    options = {"env": cli.env, "cwd": cli.directory, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as process:
        try:
            line = process.stderr.readline()
            address = re.search(r"http://127\.0\.0\.1:(\d+)(?:/#token=(\w+))?", line)
            assert address, line
            yield Api(process, int(address[1]), address[2])
            process.terminate()
            assert process.wait(15) == 0
        finally:
            process.kill()
