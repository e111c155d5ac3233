"""A few sentences on which method wins alone, which classes win after the steps, and which tie with them."""

from typing import Any, NamedTuple

from wordclust.experiment.results import CorpusFindings, Findings, Row, Spread
from wordclust.experiment.settings import ENSEMBLE
from wordclust.experiment.significance import Difference
from wordclust.report.captions import DOUBT, listed, steps_phrase
from wordclust.runtime.errors import printable

_MOST_TIES = 5  # that are named


class Winner(NamedTuple):
    """The best setting on one corpus, by the validation text."""

    name: str
    row: Row  # its best
    mean: Spread
    way: str  # the ending of its figures' names: "_alone", or none for those after the steps
    ties: list[str]  # the others that are not significantly behind it on the test text
    lead: Difference | None
    runner_up: str

    def figures(self) -> list[Any]:
        """Its mean test perplexity, its gain, and the two ends of the gain's interval."""
        names = f"perplexity{self.way}", f"gain{self.way}", f"gain{self.way}_low", f"gain{self.way}_high"
        return [self.mean.figure(name) for name in names]


def winners(result: Findings, found: Findings | CorpusFindings) -> list[Winner]:
    """The winners of one corpus: the best method alone, if any step ran, and then the best after the steps."""
    if found.best is None:
        return []
    after = _winner(result, found.best, found.lead, "")
    if found.best_alone is None or not steps_phrase(_rivals(result, after.row)):
        return [after]
    return [_winner(result, found.best_alone, found.lead_alone, "_alone"), after]


def _winner(result: Findings, label: str, lead: Difference | None, way: str) -> Winner:
    def name(row: Row) -> str:
        return row.method_name("corpus", "seed") if way else row.name("corpus", "seed")

    row = result.row(label)
    tied = (rival for rival in _rivals(result, row) if _mean_of(result, rival).figure(f"tied_with_best{way}"))
    ties = [other for other in dict.fromkeys(map(name, tied)) if other != name(row)]
    runner_up = ""
    if lead is not None:
        setting = lead.other.removesuffix(" alone") if way else lead.other
        runner_up = name(result.row(result.means[setting].best_row))
    return Winner(name(row), row, _mean_of(result, row), way, ties, lead, runner_up)


def _rivals(result: Findings, winner: Row) -> list[Row]:
    """The best row of each setting that the winner was ranked against."""
    rows = (result.row(mean.best_row) for mean in result.means.values())
    return [row for row in rows if row.group == winner.group and (row.k is None) == (winner.k is None)]


def _mean_of(result: Findings, row: Row) -> Spread:
    return result.means[row.name("seed")]


def conclusion(result: Findings) -> list[str]:
    """The first sentence is the headline."""
    sentences = _across_corpora(result) if result.summary else _on_one_corpus(result)
    return list(map(printable, sentences))


def _on_one_corpus(result: Findings) -> list[str]:
    found = winners(result, result)
    if not found:
        return ["No run on the whole text finished."]
    best = found[-1]
    after = steps_phrase(_rivals(result, best.row))
    if len(found) == 1:
        sentences = [f"The best {'model' if best.row.k is None else 'method'} is {best.name}."]
        sentences += _figures(result, best, "It")
    else:
        alone = found[0]
        if alone.name == best.name:
            sentences = [f"The best method is {best.name}, both alone and {after}."]
        else:
            sentences = [f"Alone, the best method is {alone.name}; {after}, the best classes are those of {best.name}."]
        sentences += _figures(result, alone, f"Alone, {alone.name}")
        sentences += _figures(result, best, f"{after.capitalize()}, {best.name}")
    for name in dict.fromkeys(winner.name for winner in found if winner.row.saw_held_out):
        sentences.append(f"But the classes of {name} {DOUBT}.")

    ensembles = (row for row in result.rows if row.method == ENSEMBLE and row.group == best.row.group)
    if best.row.k is not None and (ensemble := next(ensembles, None)):
        mean = _mean_of(result, ensemble)
        sentences.append(f"The ensemble, which combines many sets of classes, gains {mean.gain or 0:z.1f}%.")
    sentences.append("Winners are chosen on the validation text, and the figures are for the test text.")
    if (signatures := len({row.signature for row in result.rows if not row.error})) > 1:
        sentences.append(f"All this is under the first of {signatures} signatures, which cannot be compared.")
    return sentences


def _figures(result: Findings, winner: Winner, subject: str) -> list[str]:
    """Sentences on a winner's perplexity, gain and lead. Gains and leads keep their signs, as their intervals do."""
    mean = winner.mean
    perplexity, gain, low, high = winner.figures()
    text = f"{subject} has a test perplexity of {perplexity:,.1f}"
    if mean.seeds > 1:
        text = f"{subject} has a mean test perplexity of {perplexity:,.1f} over {mean.seeds} seeds"
    if mean.baseline is not None:
        baseline = result.row(mean.baseline)
        text += f", a gain of {gain:z.1f}% over {baseline.name('corpus')}'s {baseline.perplexity:,.1f}"
        text += f" (95% interval {low:z.1f}% to {high:z.1f}%)"
    sentences = [f"{text}."]
    if (lead := winner.lead) and lead.other != mean.baseline:
        verdict = "significant" if lead.low > 0 or lead.high < 0 else "not significant"
        gap = f"{lead.gain:z.1f}% ({lead.low:z.1f}% to {lead.high:z.1f}%)"
        sentences.append(f"Its lead over the runner-up, {winner.runner_up}, is {gap}, which is {verdict}.")
        sentences.append(f"It ties with {named_ties(winner)}." if winner.ties else "Nothing ties with it.")
    return sentences


def named_ties(winner: Winner) -> str:
    more = len(winner.ties) - _MOST_TIES
    return listed(winner.ties[:_MOST_TIES] + ([f"{more} more"] if more > 0 else []))


def _across_corpora(result: Findings) -> list[str]:
    """Only the winners' names, since the table of winners has their figures."""
    found = {label: each for label, corpus in result.corpora.items() if (each := winners(result, corpus))}
    if not found:
        return ["No run on a whole text finished."]
    best = {label: each[-1] for label, each in found.items()}
    if all(len(each) == 1 for each in found.values()):
        sentences = [f"The best is {_tally(result, best)}."]
    else:
        alone = {label: each[0] for label, each in found.items()}
        after = steps_phrase(row for winner in best.values() for row in _rivals(result, winner.row))
        sentences = [f"Alone, the best method is {_tally(result, alone)}."]
        sentences.append(f"{after.capitalize()}, the best is {_tally(result, best)}.")
    return [*sentences, "The table of winners gives each one's gain, and the methods that tie with it."]


def _tally(result: Findings, by_corpus: dict[str, Winner]) -> str:
    """As in "brown on de and fr; exchange on ko"."""
    won: dict[str, list[str]] = {}
    for label, winner in by_corpus.items():
        # A winner is named as in the summary, which leaves out a default k, since that differs by corpus.
        has_k = label in result.summary.get(winner.row.name("corpus", "seed"), {})
        unnamed = ("corpus", "seed") if has_k else ("corpus", "seed", "k")
        name = winner.row.method_name(*unnamed) if winner.way else winner.row.name(*unnamed)
        won.setdefault(name, []).append(label)
    if len(won) == 1 and len(by_corpus) == len(result.corpora):
        return f"{name} on both corpora" if len(by_corpus) == 2 else f"{name} on all {len(by_corpus)} corpora"
    return "; ".join(f"{name} on {listed(labels)}" for name, labels in won.items())
