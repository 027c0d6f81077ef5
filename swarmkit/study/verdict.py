"""What the tests allow one to say, in plain words."""

from collections.abc import Sequence

from swarmkit.study.signed_ranks import LEVEL
from swarmkit.study.statistics import Comparison


def verdict(comparison: Comparison, unit: str) -> str:
    """One or two sentences on a comparison whose pairs share some number of `unit`."""
    names = comparison.left_out
    if names and not comparison.ranks:
        return "There is no verdict across objectives: none has runs of every optimizer."
    if not comparison.pairs:
        return "There is nothing to compare: fewer than two optimizers have results."
    lacking = f" Left out, as an optimizer has no runs there: {listed(names)}." if names else ""
    if comparison.is_too_small:
        return f"{_standing(comparison)}. {too_few(comparison, unit)}{lacking}"
    least = f"{comparison.least_n} to " * (comparison.least_n < comparison.n)
    scope = f"{least}{_count(comparison.n, unit)}, Wilcoxon-Holm at the {LEVEL:.0%} level"
    return f"{_standing(comparison)}{_finding(comparison)} ({scope}).{lacking}"


def too_few(comparison: Comparison, unit: str) -> str:
    """The sentence for a comparison that `is_too_small`."""
    return (
        f"{_count(comparison.n, unit)} {'is' if comparison.n == 1 else 'are'} too few to conclude: "
        f"the smallest adjusted p attainable is {comparison.attainable:.3g}, and telling "
        f"{len(comparison.ranks)} optimizers apart takes {comparison.needed} {unit} or more."
    )


def listed(names: Sequence[str]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _standing(comparison: Comparison) -> str:
    ranks = comparison.ranks
    leaders = [name for name, rank in ranks.items() if rank == min(ranks.values())]
    if len(leaders) == len(ranks):
        return "All optimizers share the same mean rank"
    return f"{listed(leaders)} {'has' if len(leaders) == 1 else 'share'} the best mean rank"


def _finding(comparison: Comparison) -> str:
    leader, *others = comparison.ranks
    beaten = [name for name in others if comparison.sign(leader, name) > 0]
    unclear = [name for name in others if comparison.sign(leader, name) == 0]
    if not comparison.wins:
        return ", and no two optimizers can be told apart"
    if not beaten:
        return f", but {leader} is not shown to be better than any other"
    shared = comparison.ranks[others[0]] == comparison.ranks[leader]
    text = f"; {leader} is" if shared else " and is"
    text += f" better than {listed(beaten)}"
    return f"{text}, but cannot be told apart from {listed(unclear)}" if unclear else text


def _count(number: int, unit: str) -> str:
    return f"{number} {unit.removesuffix('s') if number == 1 else unit}"
