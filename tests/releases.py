"""Compares an answer with the one that an earlier release gave."""


def differences(ours, theirs, path=""):
    """The paths at which `ours` lacks or changes something. It may have more fields."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        pairs = [(ours.get(key), theirs[key], f"{path}.{key}") for key in theirs]
    elif isinstance(theirs, list) and isinstance(ours, list) and len(ours) == len(theirs):
        pairs = [(mine, other, f"{path}[]") for mine, other in zip(ours, theirs)]
    else:
        return set() if ours == theirs else {path}
    return set().union(*(differences(*pair) for pair in pairs))
