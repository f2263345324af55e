"""Records a type of memory, and keeps what the command said of itself."""

import dataclasses
import pathlib
import tempfile

from e2e.rig import Profile, wick

MIB = 1 << 20
WAYS_TO_KEEP = {
    "by_malloc",
    "by_calloc",
    "by_realloc",
    "by_realloc_of_nothing",
    "by_failed_realloc",
    "by_aligned_alloc",
    "by_posix_memalign",
}


@dataclasses.dataclass
class Recording:
    profile: Profile
    printed: str
    log: str

    def bytes_in(self, *chain):
        return self.profile.through(*chain).total


def record_memory(kind, *arguments, **options):
    with tempfile.TemporaryDirectory() as folder:
        output = pathlib.Path(folder, "out.folded")
        done = wick("record", "--config=", "--type", kind, "-o", output, *arguments, **options)
        assert done.returncode == 0 and output.exists(), done.stderr
        assert "lost" not in done.stderr
        return Recording(Profile.parse(output.read_text()), done.stdout, done.stderr)


def check_blocks(profile):
    """Of `inuse` for blocks.c, whose blocks are so large that each is sampled."""
    kept = profile.where(lambda stack: WAYS_TO_KEEP & set(stack))
    assert kept.through("returned").total == 0, repr(profile)
    for way in WAYS_TO_KEEP:
        # Until the tables are there, a few stacks may end before this frame.
        assert 28 * MIB <= kept.through(way).total <= 32 * MIB, f"{way}\n{profile!r}"
    assert 0 <= profile.total - len(WAYS_TO_KEEP) * 32 * MIB < MIB, repr(profile)
