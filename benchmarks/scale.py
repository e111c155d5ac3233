"""Memory against tokens, reading speed, every method on a large vocabulary, and a billion tokens."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import WORDCLUST, Bench, table
from wordclust.methods.settings import METHODS
from wordclust.text.sources.catalogue import read_named

_STREAMING = (
    "count {} -o counts",
    "cluster {} -k 800 --min-count 3 -o classes",
    "vectors {} -o vectors.bin",
    "compare {} --methods exchange,kmeans -k 200 -o results",
)
_CLASSES, _WORDS, _LENGTH = 200, 5000, 24  # of the generated text: a million types, in sentences of 24 words


def run(bench: Bench) -> None:
    if large := bench.corpus("large"):
        _repeat(large.read_bytes(), 10, bench.scratch / "tenfold")
        table(["command", "seconds", "MB", "tenfold: seconds", "MB"], _streaming(bench))
        table(["method on large", "AMI", "seconds", "MB"], _methods(bench))
    _repeat("\n\n".join(passage.text for passage in read_named("sotu")[0]).encode(), 10, bench.scratch / "prose")
    _generate(bench.scratch / "generated", 100_000_000)
    table(["run", "tokens", "word types", "distinct bigrams", "seconds", "MB"], _reading(bench, large is not None))


def _repeat(content: bytes, times: int, path: Path) -> None:
    with path.open("wb") as stream:
        stream.writelines([content] * times)


def _streaming(bench: Bench) -> Iterator[list[str]]:
    for command in _STREAMING:
        costs = [
            bench.cost(f"rm -rf results; {WORDCLUST} {command.format(text)}") for text in ("large.train", "tenfold")
        ]
        name = command.replace(" {}", "").partition(" -o")[0]
        yield [f"`{name}`", *(figure for cost in costs for figure in (f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}"))]


def _methods(bench: Bench) -> Iterator[list[str]]:
    for method in METHODS:
        cost = bench.once(f"{WORDCLUST} cluster large.train --method {method} -o classes --json")
        yield [method, f"{_facts(cost.output)['ami']:.3f}", f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}"]


def _reading(bench: Bench, large: bool) -> Iterator[list[str]]:
    runs = {"`count`, large": "large.train", "`count`, large ten times": "tenfold"} if large else {}
    runs |= {"`count`, raw sotu": "sotu", "`count`, raw sotu ten times": "prose --tokenize prose"}
    for name, text in (runs | {"`count`, generated": "generated"}).items():
        cost = bench.cost(f"{WORDCLUST} count {text} -o counts --json")
        tokens, *sizes = (_facts(cost.output)[key] for key in ("tokens", "words", "pairs"))
        yield [name, *(f"{size:,}" for size in (tokens, *sizes)), f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}"]
    cost = bench.once(f"cat {'generated ' * 10}| {WORDCLUST} cluster - -k 800 -o classes")
    figures = (f"{size:,}" for size in (10 * tokens, *sizes))
    yield ["`cluster -k 800`, generated ten times", *figures, f"{cost.seconds:.0f}", f"{cost.megabytes:,.0f}"]


def _facts(output: str) -> dict[str, float]:
    return json.loads(output.splitlines()[0])


def _generate(path: Path, tokens: int) -> None:
    """Text from a random class bigram, with Zipf's law within each class."""
    random = np.random.default_rng(0)
    following = random.integers(_CLASSES, size=(_CLASSES, 40))
    ranks = np.cumsum(1 / np.arange(1, _WORDS + 1))
    spellings = np.array([f"w{number:05x} " for number in random.permutation(_CLASSES * _WORDS)], "S7")
    with path.open("wb") as stream:
        for _ in range(tokens // 1_000_000):
            labels = np.empty((1_000_000 // (_LENGTH + 1), _LENGTH), np.int64)
            labels[:, 0] = random.integers(_CLASSES, size=len(labels))
            for place in range(1, _LENGTH):
                labels[:, place] = following[labels[:, place - 1], (40 * random.random(len(labels)) ** 2).astype(int)]
            text = spellings[labels * _WORDS + ranks.searchsorted(random.random(labels.shape) * ranks[-1])].view(
                np.uint8
            )
            text[:, -1] = ord("\n")
            stream.write(text.data)
