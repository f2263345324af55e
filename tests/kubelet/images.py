"""The images in the guest's registry, as blobs by digest and manifests by name."""

import hashlib
import io
import json
import os
import pathlib
import re
import shutil
import tarfile

from e2e.rig import REPOSITORY
from installed.machines import output

CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
OCI = "application/vnd.oci.image"
SOURCE = "org.opencontainers.image.source"
REVISION = "org.opencontainers.image.revision"


class Images:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def blob(self, kind, content):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        (self.folder / digest).write_bytes(content)
        return {"mediaType": f"{OCI}.{kind}", "digest": digest, "size": len(content)}

    def add(self, name, files, **settings):
        """`files` has each file or folder by its path in the image."""
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for path, source in files.items():
                tar.add(source, path)
        layer = self.blob("layer.v1.tar", archive.getvalue())
        config = {"architecture": "amd64", "os": "linux", "config": settings}
        config["rootfs"] = {"type": "layers", "diff_ids": [layer["digest"]]}
        manifest = {"schemaVersion": 2, "mediaType": f"{OCI}.manifest.v1+json", "layers": [layer]}
        manifest["config"] = self.blob("config.v1+json", json.dumps(config).encode())
        (self.folder / name).write_text(json.dumps(manifest))

    def add_wick(self, package, scratch):
        """The files and settings of the Containerfile's last stage."""
        root = scratch / "wick"
        output(REPOSITORY / "packaging/container/collect", package, root, CERTIFICATES)
        recipe = (REPOSITORY / "packaging/container/Containerfile").read_text()
        last = dict(re.findall(r"(?m)^([A-Z]+) (.*)", recipe))
        settings = {"Entrypoint": json.loads(last["ENTRYPOINT"]), "Cmd": json.loads(last["CMD"])}
        self.add("wick", {".": root}, Env=last["ENV"].split(), **settings)

    def add_applications(self, scratch):
        self.add("pause", {"pause": shutil.which("catatonit")}, Entrypoint=["/pause", "-P"])
        settings = {"Entrypoint": ["/shop"], "Cmd": ["serve"], "User": "1000"}
        program, commit = build_in_git(scratch)
        (self.folder / "commit").write_text(commit)
        self.add("from-git", {"shop": program}, **settings)
        # Here only the image says where the source is. Its releases have the same program.
        output("go", "mod", "edit", "-module=shop", cwd=program.parent)
        build(program.parent, "-buildvcs=false")
        for release in "1234":
            labels = {SOURCE: "https://ci:hunter2@github.com/acme/cart.git", REVISION: release * 40}
            self.add(f"release-{release}", {"shop": program}, Labels=labels, **settings)


def build(source, *flags):
    output("go", "build", *flags, "-o", "shop", cwd=source, env={**os.environ, "CGO_ENABLED": "0"})
    return source / "shop"


def build_in_git(scratch, *flags):
    """The application, and the commit that it was built from."""
    source = shutil.copytree(pathlib.Path(__file__).with_name("shop"), scratch / "shop")
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in ("init", "add .", "commit -m shop"):
        output(*git, *step.split())
    return build(source, "-buildvcs=true", *flags), output(*git, "rev-parse", "HEAD")
