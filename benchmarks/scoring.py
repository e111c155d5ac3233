"""Scoring from Python, and loading an ARPA file, beside KenLM's module, on a small and on a large model."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import kenlm
import numpy as np

import wordclust
from benchmarks.measure import Bench, table, timed

_ORDER = 5
_PATIENCE = 4
_SENTENCES = 20_000
_SAMPLED = 10_000


def run(bench: Bench) -> None:
    header = ["seconds to load", "and to index", "a batch, tokens/s", "a sentence, µs", "a word, µs"]
    for name, efforts in (("brown", ("normal", "best")), ("large", ())):
        if bench.corpus(name):
            table([f"{name}, order {_ORDER}", *header, "`sample`, tokens/s"], _rows(bench, name, efforts))


def _rows(bench: Bench, name: str, efforts: tuple[str, ...]) -> Iterator[list[str]]:
    train, valid, test = (bench.corpus(name, part) for part in ("train", "valid", "test"))
    lines = [line for part in (valid, test) for line in part.read_text("utf-8").splitlines()][:_SENTENCES]
    arpa, stored, config = str(bench.scratch / "arpa"), bench.scratch / "model", kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    wordclust.train(train, order=_ORDER).save(stored)
    wordclust.load_model(stored).export(arpa)
    seconds, theirs = timed(lambda: kenlm.Model(arpa, config))
    their_times = _their_times(theirs, lines)
    del theirs
    yield ["KenLM", f"{seconds:.2f}", "", *_cells(their_times, lines), ""]

    def row(title: str, path: Any) -> list[str]:
        loading, model = timed(lambda: wordclust.load_model(path))
        started = time.perf_counter()
        model.score(lines[0])
        indexing = time.perf_counter() - started
        times = _our_times(model, lines)
        pairs = zip(_cells(times, lines), their_times / times, strict=True)
        cells = [f"{cell} ({multiple:.2g}x)" for cell, multiple in pairs]
        return [title, f"{loading:.2f}", f"{indexing:.2f}", *cells, _sampling(model)]

    _our_times(wordclust.train("weekdays"), lines[:1])  # so that the kernels are loaded
    yield row("the same ARPA file", arpa)
    yield row("word n-gram", stored)
    for effort in efforts:
        wordclust.train(train, valid, order=_ORDER, ensemble=True, effort=effort).save(stored)
        yield row(f"ensemble, `{effort}`", stored)


def _cells(times: np.ndarray, lines: list[str]) -> list[str]:
    tokens, (at_once, by_sentence, by_word) = _tokens(lines), times
    return [
        f"{round(tokens / at_once, -3):,.0f}",
        f"{1e6 * by_sentence / len(lines):.1f}",
        f"{1e6 * by_word / tokens:.2f}",
    ]


def _tokens(lines: list[str]) -> int:
    return sum(len(line.split()) + 1 for line in lines)


def _times(lines: list[str], batch: Callable[[], Any], score: Callable[[str], Any], walk: Callable) -> np.ndarray:
    """Seconds for all lines at once, for each alone, and for `walk`, which scores a list of words one by one."""
    sentences = [[*line.split(), "</s>"] for line in lines]
    calls = (batch, lambda: list(map(score, lines)), lambda: list(map(walk, sentences)))
    return np.array([timed(call, _PATIENCE)[0] for call in calls])


def _their_times(model: kenlm.Model, lines: list[str]) -> np.ndarray:
    def walk(words: list[str]) -> None:
        state, after = kenlm.State(), kenlm.State()
        model.BeginSentenceWrite(state)
        for word in words:
            model.BaseScore(state, word, after)
            state, after = after, state

    return _times(lines, lambda: list(map(model.score, lines)), model.score, walk)


def _our_times(model: wordclust.Model, lines: list[str]) -> np.ndarray:
    def walk(words: list[str]) -> None:
        state = model.start()
        for word in words:
            _, state = model.advance(state, word)

    return _times(lines, lambda: model.score(lines), model.score, walk)


def _sampling(model: wordclust.Model) -> str:
    model.sample(1)  # which adds up the distributions
    seconds, drawn = timed(lambda: model.sample(_SAMPLED), _PATIENCE)
    return f"{round(_tokens(drawn) / seconds, -3):,.0f}"
