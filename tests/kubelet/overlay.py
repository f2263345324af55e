"""The Kustomize overlay that the guide shows."""

import pathlib
import re

REPOSITORY = pathlib.Path(__file__).resolve().parents[2]
MANIFESTS = REPOSITORY / "packaging/kubernetes"


def write_overlay(folder):
    guide = (REPOSITORY / "docs/guides/containers.md").read_text()
    [overlay] = re.findall(r"(?s)```yaml\n(.*?)```", guide)
    (folder / "kustomization.yaml").write_text(overlay)
    (folder / "wick").symlink_to(REPOSITORY)
    return folder
