"""What a case is made of: edits to a service's source, and the load on each side of the deploy."""

import re
from typing import NamedTuple, Sequence

Sources = dict[str, str]  # text by path


class Edit(NamedTuple):
    """Replaces text that occurs exactly once in the file."""

    path: str
    old: str
    new: str

    def apply(self, sources: Sources) -> Sources:
        assert sources[self.path].count(self.old) == 1, f"{self.path} needs one {self.old!r}"
        return {**sources, self.path: sources[self.path].replace(self.old, self.new)}


class Add(NamedTuple):
    """Adds a file."""

    path: str
    text: str

    def apply(self, sources: Sources) -> Sources:
        assert self.path not in sources, f"{self.path} exists"
        return {**sources, self.path: self.text}


class Rename(NamedTuple):
    """Replaces a whole word in every file and path."""

    old: str
    new: str

    def apply(self, sources: Sources) -> Sources:
        word = re.compile(rf"\b{re.escape(self.old)}\b")
        renamed = {word.sub(self.new, path): word.sub(self.new, sources[path]) for path in sources}
        assert renamed != sources, f"nothing is called {self.old}"
        return renamed


class Side(NamedTuple):
    edits: Sequence[Edit | Add | Rename] = ()  # of the service as it is in services/
    traffic: float | None = 1  # times the usual rate, or SATURATING
    mix: tuple[int, int, int] | None = None  # searches, checkouts and reports, if not as usual
    folder: str = "current"  # where it is built and run
    program: str = "shop"  # the name of the binary or jar


SATURATING = None


class Case(NamedTuple):
    name: str  # starts with the language and a hyphen
    culprits: tuple[str, ...] = ()  # the functions that the regression changed, if it is one
    base: Side = Side()
    new: Side = Side()

    @property
    def language(self) -> str:
        return self.name.partition("-")[0]
