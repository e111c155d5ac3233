"""Which plots a result has. `plots` lists those that its rows have the figures for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wordclust.experiment.results import Findings, Row
from wordclust.experiment.settings import ONE_CLASS
from wordclust.report.captions import short_name, steps_phrase
from wordclust.report.plots import runs, words
from wordclust.report.plots.canvas import WIDTH, Picture, render, styled
from wordclust.report.plots.runs import Colours
from wordclust.report.settings import TreeSettings
from wordclust.runtime.errors import InputError, suggest

_NEEDS = {
    "elbow": "a method that works on vectors, such as kmeans",
    "pca": "a method that works on vectors, such as kmeans, with PCA",
    "tags": "tagged text",
    "pairs": "tagged text, and several values of k",
    **{key: f"several values of {key}" for key in runs.SWEEPS},
}


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    note: str
    draw: Callable[[], Axes]
    draw_narrow: Callable[[], Axes] | None = None  # for a phone, if `draw` is too wide for one
    file: str = ""  # its name in an output folder, if it has one
    corpus: str = ""  # the heading of that file, which is seen without a caption

    @cached_property
    def picture(self) -> Picture:
        """It is drawn once, for both the page and the file."""
        return styled(self.draw)


def plots(result: Findings, corpus: str | None = None) -> Iterator[Plot]:
    """The plots of one corpus, by default the first. The first of them shows perplexity."""
    rows, colours = _ranked(result, corpus), Colours(result.rows)
    finished = [row for row in result.rows if row.corpus == rows[0].corpus and not row.error]
    name = rows[0].corpus or short_name(result.corpus["train"].name)
    leading, *others = _perplexity_plots(result, rows, finished, colours)
    for plot in chain(
        [replace(leading, file="perplexity.png"), *others],
        _gain_plots(result, [row for row in rows if row.baseline and row.method != ONE_CLASS], colours),
        _class_plots(rows, colours),
    ):
        apart = 0 if plot.name == "share" else len(finished) - len(rows)
        yield replace(plot, corpus=name, draw=partial(_noting_apart, plot.draw, apart) if apart else plot.draw)
    if result.word_map is not None and rows[0].corpus == result.rows[0].corpus:
        note = f"The commonest words on the first two components, coloured by their class in {result.word_map.label}."
        draw = partial(words.word_map, result.word_map)
        yield Plot("map", "Map of the words", note, draw, partial(draw, WIDTH), "map.png", name)


def report_plots(result: Findings) -> Iterator[Plot]:
    """With several corpora: the plot that compares them, the leading plot of each, and the rest of the first's."""
    ranked = _by_corpus(result)
    if len(ranked) < 2:
        yield from plots(result)
        return
    yield _comparison(result, ranked)
    first, *others = ranked
    leading, *rest = (replace(plot, title=f"{first}: {plot.title}") for plot in plots(result, first))
    yield leading
    for number, corpus in enumerate(others, 2):
        plot = next(plots(result, corpus))
        yield replace(plot, name=f"{plot.name}-{number}", title=f"{corpus}: {plot.title}", file="")
    yield from rest


def figure(result: Findings, name: str, corpus: str | None = None) -> Figure:
    """The plot of this name."""
    found = {plot.name: plot for plot in plots(result, corpus)}
    if ranked := _by_corpus(result):
        found["corpora"] = _comparison(result, ranked)
    if name not in found:
        remedy = f"it needs {_NEEDS[name]}" if name in _NEEDS else suggest(name, found)
        raise InputError(f"this result has no plot {name!r}: {remedy}")
    return found[name].picture


def picture_files(result: Findings, shown: Sequence[Plot]) -> dict[str, bytes]:
    """The pictures of an output folder, by name: some of the plots that its report has `shown`, and the best tree."""
    files = {plot.file: render(plot.picture, "png", title=plot.corpus) for plot in shown if plot.file}
    if label := result.best_classes:
        row = result.row(label)
        title = f"{row.name('corpus')} on {row.corpus or short_name(result.corpus['train'].name)}"
        title += f", {steps_phrase([row])}" if row.steps else ""
        tree = styled(partial(words.dendrogram, result.classes[label], TreeSettings(), title))
        files["dendrogram.png"] = render(tree, "png")
    return files


def _noting_apart(draw: Callable[[], Axes], count: int) -> Axes:
    axes = draw()
    axes.set_xlabel(f"{axes.get_xlabel()}\n(runs of other tables left out: {count})")
    return axes


def _ranked(result: Findings, corpus: str | None) -> list[Row]:
    """The rows of a corpus that may be ranked against its best."""
    finished = [row for row in result.rows if not row.error and corpus in (None, row.corpus)]
    if not finished:
        labels = dict.fromkeys(row.corpus for row in result.rows if row.corpus and not row.error)
        remedy = suggest(str(corpus), labels) if labels else "leave it out"
        raise InputError(f"this result has no corpus {corpus!r}: {remedy}")
    best = result.best if corpus is None else result.corpora[corpus].best
    group = (finished[0] if best is None else result.row(best)).group
    return [row for row in finished if row.group == group]


def _by_corpus(result: Findings) -> dict[str, list[Row]]:
    """`_ranked` for each labelled corpus on which some classes were measured."""
    measured = {row.corpus for row in result.rows if row.gain is not None}
    return {corpus: _ranked(result, corpus) for corpus in result.corpora if corpus in measured}


def _comparison(result: Findings, ranked: dict[str, list[Row]]) -> Plot:
    note = "Each method with its best setting on the validation text."
    draw = partial(runs.by_corpus, result, ranked, Colours(result.rows))
    return Plot("corpora", "Gain by corpus", note, draw, file="corpora.png")


def _perplexity_plots(result: Findings, rows: list[Row], finished: list[Row], colours: Colours) -> Iterator[Plot]:
    """Against each setting that was swept, and then the ranking. Only shares are shown across tables."""
    for key, meaning in (runs.SWEEPS | {"k": "k"}).items():
        shown = finished if key == "share" else rows
        if _is_swept(shown, key):
            title = f"{'Gain' if key == 'share' else 'Perplexity'} against {meaning}"
            note = "On the test text; the mean, where there are several seeds."
            yield Plot(key, title, note, partial(runs.against, shown, key, colours))
    note = "Lower is better. Whiskers are 95% intervals for the gap to the baseline. "
    note += "A hollow dot is significantly behind the best method."
    yield Plot("ranking", "Test perplexity", note, partial(runs.ranking, result, rows, colours))


def _is_swept(rows: Sequence[Row], key: str) -> bool:
    return any(len({row.settings[key] for row in same}) > 1 for same in runs.swept(rows, key).values())


def _gain_plots(result: Findings, rows: Sequence[Row], colours: Colours) -> Iterator[Plot]:
    if seen := [row for row in rows if row.unseen_bigram_perplexity and row.seen_bigram_perplexity]:
        note = "Word pairs that the training text lacks are what classes are for."
        draw = partial(runs.unseen, result, seen, colours)
        yield Plot("unseen", "Gain on unseen and seen bigrams", note, draw)
    if rows:
        note = "By how often the predicted word occurs in the training text."
        draw = partial(runs.by_frequency, result, rows, colours)
        yield Plot("frequency", "Gain by word frequency", note, draw)
    if tagged := [row for row in rows if row.many_to_one is not None]:
        note = "How well a word's class predicts its tag. Higher is better."
        yield Plot("tags", "Agreement with tags", note, partial(runs.tags, tagged, colours))
        if key := next((key for key in ("k", "cut") if _is_swept(tagged, key)), None):
            note = "Of the pairs of word types that share a class, those that share a tag; and the other way round."
            draw = partial(runs.tags_against, tagged, key, colours)
            yield Plot("pairs", "Agreement with tags at each cut", note, draw, file="tags.png")
    if timed := [row for row in rows if row.seconds is not None]:
        note = "Up and to the left is better."
        yield Plot("time", "Quality against time", note, partial(runs.against_time, timed, colours))


def _class_plots(rows: Sequence[Row], colours: Colours) -> Iterator[Plot]:
    if on_vectors := [row for row in rows if row.distortion is not None]:
        note = "Mean squared distance to the class centre. Dots are runs; a line is the cuts of the largest run's tree."
        yield Plot("elbow", "Distortion against k", note, partial(runs.elbow, on_vectors, colours), file="elbow.png")
    if curves := words.variance_curves([row for row in rows if row.retained_variance]):
        note = "Of the words' weighted context vectors."
        yield Plot("pca", "Variance that PCA retains", note, partial(words.variance, curves), file="variance.png")
    if searched := [row for row in rows if len(row.history) > 1]:
        note = "Each method's own objective, step by step."
        yield Plot("convergence", "Convergence", note, partial(runs.convergence, searched, colours))
