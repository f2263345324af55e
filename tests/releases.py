"""Compares an answer with the one that an earlier release gave."""

import re

# What tells a function from its namesakes: "(re/__init__.py)", "(routes.js:15)".
PLACE = re.compile(r" \((?:[^()]*/)?([^()/:]*)(?::\d+)?\)$")


def differences(ours, theirs, path=""):
    """The paths at which `ours` lacks or changes something. It may have more fields."""
    if path == ".callers":
        # CPU time had none, and for other types libraries stood in where no own function did.
        own = {row["name"]: row for row in ours if row["name"] != "[outside own code]"}
        kept = {row["name"]: row for row in theirs if row["name"] in own}
        return {path} if theirs and (kept.keys() != own.keys() or differences(own, kept)) else set()
    if path.endswith(".name") and ours and PLACE.sub(r" (\1)", ours) == theirs:
        return set()
    if isinstance(theirs, dict) and isinstance(ours, dict):
        pairs = [(ours.get(key), theirs[key], f"{path}.{key}") for key in theirs]
    elif isinstance(theirs, list) and isinstance(ours, list) and len(ours) == len(theirs):
        pairs = [(mine, other, f"{path}[]") for mine, other in zip(ours, theirs)]
    else:
        return set() if ours == theirs else {path}
    return set().union(*(differences(*pair) for pair in pairs))
