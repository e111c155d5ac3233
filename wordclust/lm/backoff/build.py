"""A back-off table from the list of its n-grams, in whatever order they come.

Each number in the list is given a *path* in the trie: the words of its context from the most recent back, and then a
last step that says what the number is. An n-gram `a b c` with a back-off weight gives two:

    b, a, (the entry of c)          its probability
    c, b, a, (the back-off weight)  its weight as a context

Sorted, the paths are in the table's own order. A range of first steps is a *shard*, whose paths make one stretch of
each level. So the shards are sorted side by side, each within the processor's cache, and their stretches are joined.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordclust.lm.backoff.table import Entries
from wordclust.lm.schema import BackoffTable, Level
from wordclust.runtime.jit import inner_kernel
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.sorting import ROW_BITS, ROW_MASK, sort_spans

_SHARDS = 128
# A step's code is _WEIGHT, or else twice a word's id plus _ENTRY or _LONGER. Small codes are quick to sort.
_WEIGHT, _ENTRY, _LONGER = 0, 1, 2


class Paths(NamedTuple):
    rows: np.ndarray  # (paths, order + 1) int32: the steps, and in the last column the bits of the float32 number
    starts: np.ndarray  # where each shard's rows start, and then where the last one's end


class _Stretch(NamedTuple):
    """What some contexts of one length hold. The last four arrays have room for every path, and are filled in part."""

    backoffs: np.ndarray  # (contexts,)
    widths: np.ndarray  # (contexts,): how many entries each has
    children: np.ndarray  # (contexts,): how many longer contexts extend each
    targets: np.ndarray  # of the entries
    values: np.ndarray
    longer_symbols: np.ndarray  # the word that each longer context adds
    longer_spans: np.ndarray  # (longer contexts, 2): where the keys of the paths through each start and stop

    @classmethod
    def empty(cls, contexts: int, paths: int) -> "_Stretch":
        by_context = (np.zeros(contexts, dtype) for dtype in (np.float32, np.uint32, np.uint32))
        by_path = (np.empty(paths, dtype) for dtype in (np.int32, np.float32, np.int32, (np.int32, 2)))
        return cls(*by_context, *by_path)


class TableBuilder:
    """Collects the entries of a table whose targets have the probabilities `unigrams`."""

    def __init__(self, unigrams: np.ndarray, order: int) -> None:
        self._unigrams, self._order, self._added = unigrams, order, list[Paths]()
        # A word's probability tells roughly how many contexts end in it, so the shards are of about one size.
        before = (np.cumsum(unigrams) - unigrams) / max(unigrams.sum(), 1e-99)
        self._shards = np.maximum.accumulate(before * _SHARDS).clip(0, _SHARDS - 1).astype(np.uint8)

    @staticmethod
    def bytes_needed(counts: Sequence[int]) -> int:
        """Return the peak for so many n-grams of each length, when both the paths and the table are whole."""
        entries, contexts = sum(counts), sum(counts[:-1])
        return (entries + contexts) * 4 * (len(counts) + 1) + 8 * entries + 16 * contexts

    def sorted_by_shard(self, entries: Entries) -> Paths:
        """The paths of some entries, for `add`. Any thread may call this. Of unigrams, only the weights are read."""
        words, probabilities, backoffs = entries
        if words.shape[1] == self._order:
            backoffs = np.zeros_like(backoffs)
        size = (len(words) if words.shape[1] > 1 else 0) + np.count_nonzero(backoffs)
        paths = Paths(np.empty((size, self._order + 1), np.int32), np.zeros(_SHARDS + 2, np.int64))
        _write_paths(
            words, probabilities, backoffs, self._shards, paths.rows, paths.rows.view(np.float32), paths.starts
        )
        return paths

    def add(self, paths: Paths) -> None:
        self._added.append(paths)

    def build(self) -> BackoffTable:
        """Build the table, and free what was added."""
        if self._order == 1:
            return BackoffTable(self._unigrams, [], interpolated=False)
        stretches = list(parallel_map(self._levels_of_shard, np.unique(self._shards).tolist()))
        self._added.clear()
        levels = [_joined([own.pop(0) for own in stretches]) for _ in range(self._order - 1)]
        levels[-1].children = np.zeros(0, np.uint32)
        return BackoffTable(self._unigrams, levels, interpolated=False)

    def _levels_of_shard(self, shard: int) -> list[Level]:
        """A shard's stretch of each level. For now, `starts` and `children` hold each context's counts, not offsets."""
        rows = np.concatenate([rows[starts[shard] : starts[shard + 1]] for rows, starts in self._added])
        numbers, keys = rows[:, -1].view(np.float32).copy(), np.arange(len(rows), dtype=np.int64)
        # Each span of keys holds the paths that go through one context. At first that is the empty context.
        spans, symbols, levels = np.array([[0, len(rows)]], np.int32), np.zeros(1, np.int32), []
        for step in range(self._order):
            sort_spans(keys, rows[:, step], spans)
            found = _Stretch.empty(len(spans), len(rows))
            entries, longer = _read_spans(keys, numbers, spans, found)
            targets, values = found.targets[:entries].copy(), found.values[:entries].copy()
            levels.append(Level(symbols, found.children, found.backoffs, found.widths, targets, values))
            spans, symbols = found.longer_spans[:longer], found.longer_symbols[:longer].copy()
        return levels[1:]


def _joined(stretches: list[Level]) -> Level:
    def whole(name: str) -> np.ndarray:
        return np.concatenate([getattr(stretch, name) for stretch in stretches])

    def offsets(name: str) -> np.ndarray:
        return np.append(np.uint32(0), np.cumsum(whole(name), dtype=np.uint32))

    return Level(
        whole("symbols"), offsets("children"), whole("backoffs"), offsets("starts"), whole("targets"), whole("values")
    )


@inner_kernel
def _write_paths(
    words: np.ndarray, probabilities: np.ndarray, backoffs: np.ndarray, shards: np.ndarray, rows: np.ndarray,
    numbers: np.ndarray, starts: np.ndarray,
) -> None:  # fmt: skip
    """Write the paths into `rows` in the order of their shards, by a counting sort. `numbers` is `rows` as floats."""
    last, number = words.shape[1] - 1, rows.shape[1] - 1
    for i in range(len(words)):
        if last:
            starts[shards[words[i, last - 1]] + 2] += 1
        if backoffs[i] != 0:
            starts[shards[words[i, last]] + 2] += 1
    for shard in range(2, len(starts)):
        starts[shard] += starts[shard - 1]
    # Now `starts[s + 1]` is where shard s starts. Writing moves it on to where that shard ends, and the next starts.
    for i in range(len(words)):
        if last:
            shard = shards[words[i, last - 1]] + 1
            row = np.uint64(starts[shard])
            starts[shard] += 1
            for step in range(last):
                rows[row, step] = _LONGER + 2 * words[i, np.uint64(last - 1 - step)]
            rows[row, last], numbers[row, number] = _ENTRY + 2 * words[i, last], probabilities[i]
        if backoffs[i] != 0:
            shard = shards[words[i, last]] + 1
            row = np.uint64(starts[shard])
            starts[shard] += 1
            for step in range(last + 1):
                rows[row, step] = _LONGER + 2 * words[i, np.uint64(last - step)]
            rows[row, last + 1], numbers[row, number] = _WEIGHT, backoffs[i]


@inner_kernel
def _read_spans(keys: np.ndarray, numbers: np.ndarray, spans: np.ndarray, found: _Stretch) -> tuple[int, int]:
    """Fill in each context from its sorted span. Return the numbers of entries and of longer contexts."""
    backoffs, widths, children, targets, values, longer_symbols, longer_spans = found
    entries = longer = 0
    for context in range(len(spans)):
        before, first_entry, first_longer = -1, entries, longer
        for place in range(spans[context, 0], spans[context, 1]):
            step, row = keys[np.uint64(place)] >> ROW_BITS, np.uint64(keys[np.uint64(place)] & ROW_MASK)
            if step == _WEIGHT:
                backoffs[context] = numbers[row]
            elif step & 1 == _ENTRY:
                targets[entries], values[entries] = (step - _ENTRY) >> 1, numbers[row]
                entries += 1
            else:
                if step != before:
                    longer_symbols[longer], longer_spans[longer, 0] = (step - _LONGER) >> 1, place
                    longer, before = longer + 1, step
                longer_spans[np.uint64(longer - 1), 1] = place + 1
        widths[context], children[context] = entries - first_entry, longer - first_longer
    return entries, longer
