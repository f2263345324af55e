"""Measures the web page on a profile of 50,000 nodes, in headless Chromium with no GPU.

From the tests folder: /usr/bin/python3 -m bench.page
"""

import argparse
import os
import pathlib
import random
import subprocess
import tempfile

from api import serving
from program import Wick
from web.browser import install


def stacks(nodes):
    """A bushy tree up to 60 deep, with a function for every ten nodes and a long tail of values."""
    chooser = random.Random(nodes)
    names = [f"com.shop.module{i % 50}.Class{i % 700}.method{i}" for i in range(nodes // 10)]
    paths, known = [("app",)], set()
    while len(paths) < nodes - 1:  # the graph adds a root
        parent = chooser.choice(paths[-3:] if chooser.random() < 0.6 else paths)
        path = (*parent, chooser.choice(names))
        if len(path) <= 60 and path not in known:
            known.add(path)
            paths.append(path)
    return "".join(f"{';'.join(path)} {int(chooser.paretovariate(1.5))}\n" for path in paths)


def server_cpu(api, runs=3):
    def spent():
        fields = pathlib.Path(f"/proc/{api.process.pid}/stat").read_text().split()
        return 1000 * sum(map(int, fields[13:15])) / os.sysconf("SC_CLK_TCK")

    before = spent()
    for _ in range(runs):
        api.request("/api/v1/profile?top=20000&max_nodes=65536&frames=language&locations=true")
    return (spent() - before) / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=50_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    install()
    with tempfile.TemporaryDirectory() as folder:
        cli = Wick(pathlib.Path(folder))
        cli.run("get", "--file", cli.file("app.folded", stacks(options.nodes)), "-o", "app.pb.gz")
        with serving(cli, "--file", "app.pb.gz") as api:
            graph = api.request("/api/v1/profile?max_nodes=1000000").json()["data"]["flamegraph"]
            print(
                f"{len(graph['nodes']):,} nodes of {len(graph['frames']):,} functions", flush=True
            )
            print(f"the server's CPU for the page's query: {server_cpu(api):.0f} ms", flush=True)
            driver = pathlib.Path(__file__).with_suffix(".mjs")
            url = f"http://127.0.0.1:{api.port}/"
            raise SystemExit(subprocess.run(["node", driver, url, str(options.runs)]).returncode)


if __name__ == "__main__":
    main()
