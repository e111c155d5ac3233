"""The caption of each kind of table. It says which steps ran, what a gain is over, and on which text."""

import re
from collections.abc import Iterable, Mapping, Sequence

from wordclust.experiment.results import Findings, Row, Spread, TextFacts
from wordclust.experiment.settings import ENSEMBLE, ONE_CLASS
from wordclust.runtime.files import is_url

MARK, DOUBT_MARK = "†", "‡"
DOUBT = "may have been made from the held-out text too, which would flatter them"
_MEANS = "A figure with ± is a mean over seeds, with their standard deviation; any other is one run's."


def of_runs(result: Findings, rows: Sequence[Row]) -> str:
    one_run = "Each line is one run, so the intervals cover the test text, but not the luck of a seed."
    notes = [one_run] if any(row.seed is not None for row in rows) else []
    return _of_group(result, "Perplexity of each run", rows, notes)


def of_means(result: Findings, rows: Sequence[Row], spreads: Sequence[Spread]) -> str:
    notes = [_MEANS, "The intervals cover the test text and the seeds."]
    if any(spread.seed_agreement is not None for spread in spreads):
        notes.append("Agreement is the share of tokens on which the classes of two seeds match.")
    return _of_group(result, "Mean perplexity", rows, notes)


def _of_group(result: Findings, subject: str, rows: Sequence[Row], notes: list[str]) -> str:
    """The caption of a table of perplexities, whose `rows` are all of one group."""
    first = rows[0]
    sentences = [f"{subject}{_on_corpus(first)}{', with a cache' if first.cache else ''}."]
    if first.background:
        sentences.append(f"Every model is interpolated with the background {first.background}.")
    sentences += [*_steps(rows), *_meaning_of_gain(rows), *notes]
    if len(rows) > 1:
        sentences += _ties(rows, steps_phrase(rows))
    sentences += [*_doubts(rows), *_tagged_words([row for row in rows if row.many_to_one is not None])]
    texts = result.corpora[first.corpus].texts if first.corpus else result.corpus
    sentences += [_kind_of_text({"": texts["test"]}), *_unknown_words([first], by_corpus=False)]
    return " ".join([*sentences, f"Signature {first.signature}"])


def of_tags(rows: Sequence[Row], by_types: bool, with_seeds: bool) -> str:
    unit = "word types, each with its commonest tag" if by_types else "tokens"
    sentences = [
        f"Agreement with tags{_on_corpus(rows[0])}, by {unit}.",
        "VI is the variation of information in bits, where lower is better. Precision and recall are of pairs.",
    ]
    if with_seeds:
        sentences.append("A figure with brackets is a mean over seeds, with its 95% interval; any other is one run's.")
    return " ".join([*sentences, *_steps(rows), *_tagged_words(rows), *_doubts(rows)])


def of_winners(result: Findings, rows: Sequence[Row]) -> str:
    subject = "The winner on each corpus, which is chosen on the validation text, and its figures on the test text."
    return " ".join([subject, *_meaning_of_gain(rows), *_doubts(rows), *_test_texts(result, rows)])


def of_summary(
    result: Findings, rows: Sequence[Row], field: str, title: str, meaning: str, with_seeds: bool, with_ties: bool
) -> str:
    """The caption of a table of settings by corpora, for the measure with this `field`, `title` and `meaning`."""
    is_alone, is_of_tags = field.endswith("_alone"), not field.startswith(("perplexity", "gain"))
    way = "of each method alone" if is_alone else steps_phrase(rows)
    place = f"by corpus, {way}" if way else "by corpus"
    if is_of_tags:
        sentences = [f"{title[0].upper()}{title[1:]} {place}: {meaning}.", *_tagged_words(rows)]
    elif field == "perplexity":
        sentences = [f"Test perplexity {place}."]
        if len({row.group for row in rows}) > len({row.corpus for row in rows}):
            sentences.append("Models with a cache, or with another vocabulary, rank apart.")
    else:
        sentences = [f"Gain in test perplexity {place}.", *_meaning_of_gain(rows)]
    if len(kinds_of_steps(rows)) > 1 and not is_alone:
        sentences += _steps(rows)
    if with_seeds:
        sentences.append(_MEANS)
    if with_ties:
        sentences += _ties(rows)
    return " ".join([*sentences, *_doubts(rows), *([] if is_of_tags else _test_texts(result, rows))])


def listed(names: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def doubted(name: str, *rows: Row) -> str:
    """The name, with a mark if any of the rows behind it may have seen the held-out text."""
    return f"{name} {DOUBT_MARK}" if any(row.saw_held_out for row in rows) else name


def short_name(name: str) -> str:
    """A name that does not tell where a file lies, since pages and pictures are passed on. A glob keeps its folder."""
    opening = re.match(r"(the \w+ part of )?", name)[0]  # type: ignore[index]
    path = re.sub(r"\?\S*", "", name) if is_url(name) else name  # A query may hold a key.
    *folders, last = re.split(r"[/\\]", path.removeprefix(opening).rstrip("/\\"))
    return opening + (f"{folders[-1]}/{last}" if folders and last.startswith("*") else last)


def kinds_of_steps(rows: Iterable[Row]) -> list[tuple[str, ...]]:
    """Each list of steps that followed a method of these rows."""
    return list(dict.fromkeys(row.steps for row in rows if row.k is not None))


def steps_phrase(rows: Iterable[Row]) -> str:
    """As in "after spelling". It is empty if no step followed any method."""
    kinds = kinds_of_steps(rows)
    if not any(kinds):
        return ""
    return f"after {listed(kinds[0])}" if len(kinds) == 1 else "after the steps"


def _on_corpus(row: Row) -> str:
    return f" on {row.corpus}" if row.corpus else ""


def _steps(rows: Sequence[Row]) -> list[str]:
    """What followed the methods."""
    kinds = kinds_of_steps(rows)
    if not any(kinds):
        return ["No step followed any method."] if kinds else []
    meaning = "Figures called alone are those of a method's own hard classes"
    if len(kinds) == 1:
        return [f"{meaning}; the others are after {listed(kinds[0])}, which every method got."]
    different = "; ".join(listed(kind or ["none"]) for kind in kinds)
    return [f"{meaning}; the others are after steps that differ by row ({different})."]


def _meaning_of_gain(rows: Sequence[Row]) -> list[str]:
    """What the gains of these rows are over, if they have any."""
    gaining = [row for row in rows if row.gain is not None]
    sentences = []
    if any(row.uses_classes for row in gaining):
        sentences.append("Gain is over the same model with all words in one class.")
    if any(row.settings.get("commonest") for row in gaining):
        sentences.append("Words outside the commonest share one more class, and that helps even random classes.")
    if any(row.method == ONE_CLASS for row in gaining):
        sentences.append("The gain of that model itself, over Kneser-Ney, comes from fitting its weights.")
    word_models = (row for row in gaining if not row.uses_classes and row.method != ONE_CLASS)
    if names := dict.fromkeys(row.block_label or row.method for row in word_models):
        sentences.append(f"For {listed(names)}, gain is over plain Kneser-Ney.")
    return sentences


def _ties(rows: Sequence[Row], after: str = "") -> list[str]:
    """What the mark of a tie means. A table that ranks both ways gives its `steps_phrase` as `after`."""
    sentences = [f"{MARK} is the best, or not significantly behind it."]
    if after:
        sentences.append(f"Beside a name it is for the classes {after}, and beside a gain for the method alone.")
    if kinds_of_steps(rows) and any(row.method == ENSEMBLE for row in rows):
        sentences.append("The ensemble is no clustering method, and cannot win.")
    return sentences


def _doubts(rows: Sequence[Row]) -> list[str]:
    return [f"{DOUBT_MARK} These classes or vectors {DOUBT}."] if any(row.saw_held_out for row in rows) else []


def _tagged_words(rows: Sequence[Row]) -> list[str]:
    """Which words the scores against tags are of, where that is not all."""
    if any(row.settings.get("commonest") for row in rows):
        return ["Where only the commonest words were clustered, only those are scored against tags."]
    return []


def _test_texts(result: Findings, rows: Sequence[Row]) -> list[str]:
    """Which text the perplexities of several corpora are for."""
    adapted = ", ".join(dict.fromkeys(str(row.corpus) for row in rows if row.background))
    sentences = [f"On {adapted}, every model is interpolated with a background."] if adapted else []
    sentences.append(_kind_of_text({label: corpus.texts["test"] for label, corpus in result.corpora.items()}))
    return sentences + _unknown_words(rows, by_corpus=True)


def _kind_of_text(tests: Mapping[str, TextFacts]) -> str:
    """`tests` has each corpus's test text by its label, or a lone corpus's under ""."""
    popular = [
        f"{facts.recurring:.0%} of the test text{name and f' of {name}'}"
        for name, facts in tests.items()
        if facts.has_popular_lines
    ]
    new = "new text, whose lines are nearly all absent from the training text"
    if not popular:
        return f"The figures are for {new}."
    text = f"The figures include lines that are in the training text too: {listed(popular)}."
    return text if len(popular) == len(tests) else f"{text} The other corpora's are for {new}."


def _unknown_words(rows: Sequence[Row], by_corpus: bool) -> list[str]:
    """How much of the test text the perplexities leave out, and how much they score as one word."""
    left_out, pooled = [], []
    for row in rows:
        place, share = _on_corpus(row) if by_corpus else "", row.left_out_share or 0
        left_out.append(f"{share:.1%}{place}")
        if (rest := (row.unknown_share or 0) - share) > 0:
            pooled.append(f"{rest:.1%}{place}")
    sentences = [f"Test tokens that training never saw are left out: {', '.join(dict.fromkeys(left_out))}."]
    return sentences + ([f"Those scored as <unk> are {', '.join(dict.fromkeys(pooled))}."] if pooled else [])
