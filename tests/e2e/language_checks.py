"""What holds for the known call chains of PHP, Ruby, Perl, .NET and Erlang alike."""

from e2e.languages import cart_command
from e2e.rig import record


def run(build, mode, seconds=0.5):
    return record("--", *cart_command(build), mode, seconds)


def check_split(profile, outer, heavy, light):
    """Each of the three is a chain of frames, and the last two end where the work is done."""
    work = profile.through(*outer)
    work.require(0.99)
    assert work.total > 0.6 * profile.total, profile
    for chain, expected in [(heavy, 0.7), (light, 0.3)]:
        share = work.share(*outer, *chain)
        print(f"\n{chain[-1]}: {share:.1%} of {work.total} samples")
        assert abs(share - expected) < 0.05, repr(work)


def check_churn(profile, least_named=20):
    """Only `even_turn` calls `e_made`, and only `odd_turn` calls `o_made`."""
    named = 0
    for stack, count in profile.stacks.items():
        text = ";".join(stack).lower().replace("_turn", "turn")
        for turn, own, other in [("eventurn", "e_made", "o_made"), ("oddturn", "o_made", "e_made")]:
            if turn in text:
                assert other not in text, stack
                named += count if own in text else 0
    assert named >= least_named, profile
