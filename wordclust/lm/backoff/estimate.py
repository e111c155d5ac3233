"""From n-grams to a smoothed table, shard by shard.

The first pass counts each shard into its piece of the trie. Only the unigram and the counts of counts need all shards,
and the second pass smooths each piece with those. Whatever the budget cannot hold waits on disk, so the result is the
same for every budget.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wordclust.counts.ngrams import Layer, NgramSource, Shard, count_layers, deal
from wordclust.lm.backoff.smoothing import counts_of_counts, smooth
from wordclust.lm.schema import BackoffTable, Level, Step
from wordclust.lm.settings import ModelSettings
from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.spill import Budget, Spill
from wordclust.runtime.terminal import progress
from wordclust.text.batch import BOUNDARY

_MOST_ENTRIES = 2**32 - 1  # of one order


@dataclass(frozen=True)
class Resources:
    """Where estimation may work: how much memory it has, and the `map` that runs its shard tasks in order."""

    budget: Budget
    map: Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]] = parallel_map


class Recipe(NamedTuple):
    """A table to estimate."""

    steps: list[Step]
    view: int = 0  # of its targets
    least: tuple[int, ...] = ()  # the fewest rows that a context of two symbols, of three and so on needs to be kept
    evidence: bool = False  # whether to keep how often each context was seen
    counts_of_counts: np.ndarray | None = None  # another text's, to take the discounts from


class Estimate(NamedTuple):
    table: BackoffTable
    counts_of_counts: np.ndarray  # (levels, 5)


class _Piece(NamedTuple):
    """One shard's part of the trie."""

    layers: list[Layer]
    counts_of_counts: np.ndarray  # (layers, 5)
    continues: bool


def estimate(
    source: NgramSource, symbols: np.ndarray, recipe: Recipe, floor: np.ndarray, settings: ModelSettings,
    resources: Resources,
) -> Estimate:  # fmt: skip
    """Count and smooth one table. `symbols` is (outcomes, views), and the unigram backs off to `floor`."""
    unigram_counts = np.zeros(len(floor))
    if not recipe.steps:
        for windows in source.blocks():
            unigram_counts += np.bincount(symbols[windows.words[:, 0], recipe.view], windows.weights, len(floor))
        return Estimate(BackoffTable(_unigrams(unigram_counts, floor, True, settings), [], True), np.zeros((0, 5)))

    # The first pass counts the shards. A layer is one shard's contexts of one length, with their counts.
    columns = [*((step.distance, step.view) for step in recipe.steps), (0, recipe.view)]
    continuations, spill = settings.smoothing == "kneser-ney", Spill(resources.budget)
    shards = deal(source, symbols, columns, resources.budget)
    pieces = resources.map(partial(_count_shard, recipe=recipe, continuations=continuations), shards)
    layers: list[list[Layer]] = [[] for _ in recipe.steps]
    n = np.zeros((len(layers), 5), np.int64)
    first_layers: list[Layer] = []  # of the shards that share the first symbol in hand

    def close_first_layer() -> None:
        """A common symbol's rows fill several shards, whose counts for that one context must be added up."""
        layer = _add_up(first_layers)
        n[0] += counts_of_counts(layer.counts)
        np.add.at(unigram_counts, layer.targets, 1.0 if continuations else layer.counts.astype(np.float64))
        layers[0].append(Layer(*map(spill.keep, layer)))  # type: ignore[arg-type]
        first_layers.clear()

    for piece in progress(pieces, "counting", len(shards)):
        if first_layers and not piece.continues:
            close_first_layer()
        first_layers.append(piece.layers[0])
        n[1:] += piece.counts_of_counts[1:]
        for kept, layer in zip(layers[1:], piece.layers[1:], strict=True):
            kept.append(Layer(*map(spill.keep, layer)))  # type: ignore[arg-type]
    close_first_layer()
    del shards, pieces

    # The second pass smooths each level by the counts of counts of all its shards.
    if recipe.counts_of_counts is not None:
        n = recipe.counts_of_counts
    output = Spill(resources.budget)
    levels = [
        _smooth_level(layers.pop(0), length == len(n) - 1, n[length], len(floor), recipe, settings, output)
        for length in range(len(n))
    ]
    finished = [Level(**{name: output.finish(array) for name, array in level.items()}) for level in levels]
    return Estimate(BackoffTable(_unigrams(unigram_counts, floor, False, settings), finished, True), n)


def _count_shard(shard: Shard, recipe: Recipe, continuations: bool) -> _Piece:
    least = (1, *recipe.least, *[1] * len(recipe.steps))[: len(recipe.steps)]
    layers, left_out = zip(*count_layers(shard.rows, least, continuations), strict=True)
    # Nearly every row of a rare context is an n-gram seen once. Discounts that overlook those cost 0.35%.
    n = np.array([counts_of_counts(layer.counts) for layer in layers])
    n[:, 1] += left_out
    return _Piece(list(layers), n, shard.continues)


def _add_up(layers: list[Layer]) -> Layer:
    """Merge the first layers of shards that have the same symbol as their only context."""
    if len(layers) == 1:
        return layers[0]
    symbols, children, _, targets, counts = map(np.concatenate, zip(*layers, strict=True))
    totals = np.bincount(targets, counts).astype(np.int64)
    targets = np.flatnonzero(totals)
    contexts = slice(min(len(symbols), 1))
    return Layer(
        symbols[contexts], np.array([children.sum()])[contexts], np.array([len(targets)])[contexts], targets,
        totals[targets],
    )  # fmt: skip


def _smooth_level(
    layers: list[Layer],
    last: bool,
    n: np.ndarray,
    outcomes: int,
    recipe: Recipe,
    settings: ModelSettings,
    output: Spill,
) -> dict[str, Any]:
    """Join the shards' `layers` into the arrays of one `Level`."""
    contexts, entries = sum(len(layer.symbols) for layer in layers), sum(len(layer.targets) for layer in layers)
    if entries > _MOST_ENTRIES:
        raise InputError(f"one order has {entries:,} n-grams and the limit is {_MOST_ENTRIES:,}: lower ", Flag("order"))
    level = {
        "symbols": output.empty(contexts, np.int32),
        "children": output.empty(0 if last else contexts + 1, np.uint32),
        "backoffs": output.empty(contexts, np.float32),
        "starts": output.empty(contexts + 1, np.uint32),
        "targets": output.empty(entries, np.int32),
        "values": output.empty(entries, np.float32),
    }
    if recipe.evidence:
        level["evidence"] = output.empty(contexts, np.float32)

    def smooth_layer(spilled: Layer) -> dict[str, np.ndarray]:
        symbols, children, widths, targets, counts = (array[:] for array in spilled)
        values, backoffs, totals = smooth(counts, widths, (symbols == BOUNDARY) | last, n, outcomes, settings)
        arrays = {"symbols": symbols, "backoffs": backoffs, "targets": targets, "values": values}
        arrays["starts"] = np.cumsum(widths, dtype=np.uint32)
        if not last:
            arrays["children"] = np.cumsum(children, dtype=np.uint32)
        if recipe.evidence:
            arrays["evidence"] = np.log1p(2 * totals)
        return arrays

    # The two arrays of offsets start with a 0, and each shard's offsets go on from the last shard's.
    ends = {name: 0 for name in ("children", "starts") if len(level[name])}
    filled = {name: int(name in ends) for name in level}
    for name in ends:
        level[name][:1] = np.zeros(1, np.uint32)
    for arrays in parallel_map(smooth_layer, (layers.pop(0) for _ in range(len(layers)))):
        for name, array in arrays.items():
            if name in ends and len(array):
                array += ends[name]
                ends[name] = int(array[-1])
            level[name][filled[name] : filled[name] + len(array)] = array
            filled[name] += len(array)
    return level


def _unigrams(counts: np.ndarray, floor: np.ndarray, longest: bool, settings: ModelSettings) -> np.ndarray:
    seen = np.flatnonzero(counts)
    n = counts_of_counts(counts[seen])
    smoothed = smooth(counts[seen], np.array([len(seen)]), np.array([longest]), n, len(floor), settings)
    unigrams: np.ndarray = float(smoothed.backoffs[0]) * floor
    unigrams[seen] += smoothed.values
    return unigrams
