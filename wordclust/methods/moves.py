"""Moving words between classes to raise the class bigram likelihood, Σ f(N[c, d]) - 2 Σ f(N[c]) with f(x) = x log x.

A sweep takes the words in batches. All threads first propose a class for each word of a batch, reading the counts
only and scoring every target at once in float32. One thread then tries the proposals in order on the exact counts,
and keeps those that gain. So the likelihood never falls, and the result does not depend on the number of threads.
"""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.spelling import argmax
from wordclust.runtime.errors import Flag
from wordclust.runtime.jit import inlined, inner_kernel
from wordclust.runtime.memory import require_memory
from wordclust.runtime.parallel import thread_count

_COUNT, _LOG, _FIRST = range(3)  # what `rows` holds of each count N: itself, log N, and f(N + 1) - f(N)
_NEARLY_ZERO = 1e-6  # stands for a count of 0, whose logarithm is needed
_LANES = 16  # rows are padded to a multiple of this, which spares the vector loops a scalar tail
_TABLE_SIZE = 1 << 14
_X_LOG_X = np.arange(_TABLE_SIZE) * np.log(np.maximum(np.arange(_TABLE_SIZE), 1))
_LEAST_GAIN = 1e-7  # for each token moved; anything less is rounding
_BATCHES = 16  # a sweep's least number, which keeps proposals fresh
_BATCH_WORK = 1 << 25  # most cells that a batch scores, which keeps each call short
_THREAD_WORK = 1 << 19  # fewest cells worth waking a thread for


class Neighbours(NamedTuple):
    """A bigram matrix and its transpose in CSR form: each item's successors, then its predecessors."""

    starts: tuple[np.ndarray, ...]
    items: tuple[np.ndarray, ...]
    counts: tuple[np.ndarray, ...]

    @classmethod
    def of(cls, bigrams: csr_array) -> "Neighbours":
        sides = (bigrams, bigrams.T.tocsr())
        return cls(
            tuple(side.indptr.astype(np.int64) for side in sides),
            tuple(side.indices.astype(np.int32, copy=False) for side in sides),
            tuple(side.data.astype(np.int64, copy=False) for side in sides),
        )


class State(NamedTuple):
    """Item 0 is the boundary, alone in class 0."""

    labels: np.ndarray  # (items,)
    bigrams: np.ndarray  # (classes, classes), exact
    sizes: np.ndarray  # (classes,) tokens
    rows: np.ndarray  # (2, 3, classes + 1, classes): [0, :, d] describes N[:, d], [1, :, d] N[d, :], [0, :, -1] sizes


class _Proposals(NamedTuple):
    """For each item, the best other class, and the gain in log-likelihood of moving there."""

    items: np.ndarray
    targets: np.ndarray
    gains: np.ndarray

    @classmethod
    def blank(cls, items: np.ndarray) -> "_Proposals":
        return cls(items, np.empty(len(items), np.int32), np.empty(len(items)))

    def part(self, span: slice) -> "_Proposals":
        return _Proposals(self.items[span], self.targets[span], self.gains[span])


class _ItemContexts(NamedTuple):
    """Scratch arrays for one item's successors, in row 0, and its predecessors. Kernels here allocate nothing."""

    tallies: np.ndarray  # (2, classes) the item's bigrams with each class, and all 0 between two items
    seen: np.ndarray  # (2, classes + 1) a list of the classes whose tally is not 0

    @classmethod
    def blank(cls, classes: int) -> "_ItemContexts":
        return cls(np.zeros((2, classes), np.int64), np.zeros((2, classes + 1), np.int64))


def start(neighbours: Neighbours, labels: np.ndarray, k: int) -> State:
    """The state in which item i is in class `labels[i]`, from 1 to k."""
    require_memory(40 * k**2, f"exchange among {k:,} classes", "choose a smaller ", Flag("k"))
    rows = np.zeros((2, 3, k + 2, (k + _LANES) // _LANES * _LANES), np.float32)
    rows[:, _COUNT], rows[:, _LOG] = _NEARLY_ZERO, math.log(_NEARLY_ZERO)
    state = State(labels.astype(np.int32), np.zeros((k + 1, k + 1), np.int64), np.zeros(k + 1, np.int64), rows)
    _count(neighbours, state)
    return state


def information(state: State) -> float:
    """The mutual information of adjacent classes, in bits."""
    cells, sizes, total = state.bigrams[state.bigrams > 0], state.sizes[state.sizes > 0], state.sizes.sum()
    return float(((cells * np.log2(cells)).sum() - 2 * (sizes * np.log2(sizes)).sum()) / total + np.log2(total))


def propose(neighbours: Neighbours, state: State, items: np.ndarray, pool: Executor) -> tuple[np.ndarray, np.ndarray]:
    """For each of `items`, the best other class, and the gain in log-likelihood of moving there."""
    proposals = _Proposals.blank(items)
    for _ in _propose_batches(neighbours, state, proposals, pool, 1):
        pass
    return proposals.targets, proposals.gains


def sweep(neighbours: Neighbours, state: State, items: np.ndarray, pool: Executor) -> float:
    """Offer each of `items` a move. Returns the gain in mutual information, in bits."""
    contexts, cells = _ItemContexts.blank(len(state.sizes)), np.zeros((4 * len(state.sizes) + 2, 3), np.int64)
    gained = 0.0
    for batch in _propose_batches(neighbours, state, _Proposals.blank(items), pool, _BATCHES):
        gained += _commit(neighbours, state, batch, contexts, cells)
    return float(gained / state.sizes.sum() / math.log(2))


def _propose_batches(
    neighbours: Neighbours, state: State, proposals: _Proposals, pool: Executor, batches: int
) -> Iterator[_Proposals]:
    """Fill in `proposals` in at least `batches` batches of like work, and yield each before the next is begun."""
    classes, items = len(state.sizes), proposals.items
    contexts = sum(np.minimum(starts[items + 1] - starts[items], classes) for starts in neighbours.starts)
    # An item's work grows with its contexts times the classes. The constants stand for the fixed costs.
    work = np.concatenate([[0], np.cumsum((contexts + 4) * (classes + 100))])

    def cut(first: int, last: int, parts: int) -> list[slice]:
        edges = work.searchsorted([work[first] + (work[last] - work[first]) * i // parts for i in range(1, parts)])
        return [slice(*pair) for pair in pairwise([first, *edges.tolist(), last]) if pair[0] < pair[1]]

    def propose_part(part: slice) -> None:
        scores = np.full(state.rows.shape[3], -np.inf, np.float32)
        _propose(neighbours, state, proposals.part(part), _ItemContexts.blank(classes), scores)

    for batch in cut(0, len(items), max(batches, work[-1] // _BATCH_WORK)):
        threads = min(thread_count(), (work[batch.stop] - work[batch.start]) // _THREAD_WORK)
        own, *others = cut(batch.start, batch.stop, threads)
        running = [pool.submit(propose_part, part) for part in others]
        propose_part(own)
        for task in running:
            task.result()
        yield proposals.part(batch)


Index = int | np.integer


@inlined
def _f(x: int) -> float:
    return _X_LOG_X[x] if x < _TABLE_SIZE else x * math.log(x)


@inlined
def _growth(count: int, added: int) -> float:
    """What adding to a count adds to the log-likelihood."""
    return _f(count + added) - _f(count)


@inlined
def _update_rows(rows: np.ndarray, first: Index, second: int, count: int) -> None:
    """Bring `rows` up to date with N[first, second], or with `first`'s size if `second` is the extra row."""
    value = max(count, _NEARLY_ZERO)
    log = _f(count) / count if count else math.log(_NEARLY_ZERO)
    growth = _f(count + 1) - _f(count) if count < 1_000_000 else log + 1
    rows[0, _COUNT, second, first], rows[0, _LOG, second, first], rows[0, _FIRST, second, first] = value, log, growth
    if second < rows.shape[2] - 1:
        rows[1, _COUNT, first, second], rows[1, _LOG, first, second] = value, log
        rows[1, _FIRST, first, second] = growth


@inner_kernel
def _count(neighbours: Neighbours, state: State) -> None:
    """Fill in a state that has only its labels."""
    starts, others, counts = neighbours
    labels, bigrams, sizes, rows = state
    for item in range(len(labels)):
        for entry in range(starts[0][item], starts[0][item + 1]):
            bigrams[labels[item], labels[others[0][entry]]] += counts[0][entry]
    for c in range(len(sizes)):
        for d in range(len(sizes)):
            if bigrams[c, d]:
                sizes[c] += bigrams[c, d]
                _update_rows(rows, c, d, bigrams[c, d])
        _update_rows(rows, c, len(sizes), sizes[c])


@inlined
def _tally(neighbours: Neighbours, labels: np.ndarray, item: int, contexts: _ItemContexts) -> tuple[int, int, int]:
    """Add up an item's successors and predecessors by class, in `contexts`.

    Returns how many classes there are on each side, and the item's bigrams with itself, which the tallies leave out.
    """
    tallies, seen = contexts
    loops = before = found = 0
    for side in range(2):
        before, found = found, 0
        starts, others, weights = neighbours.starts[side], neighbours.items[side], neighbours.counts[side]
        for entry in range(starts[item], starts[item + 1]):
            if others[entry] == item:
                loops = weights[entry]
            else:
                # Each class is written to the list, and kept only if it is new. That spares a branch.
                label = labels[others[entry]]
                seen[side, found] = label
                found += tallies[side, label] == 0
                tallies[side, label] += weights[entry]
    return before, found, loops


@inlined
def _add_growth(scores: np.ndarray, rows: np.ndarray, side: Index, row: int, added: int, weight: float) -> None:
    """scores += weight · (f(N + x) - f(N)) along one row, as x log N + (N + x) log(1 + x / N), which cannot cancel."""
    x, scale = np.float32(added), np.float32(weight)
    if added == 1:
        for c in range(len(scores)):
            scores[c] += scale * rows[side, _FIRST, row, c]
        return
    for c in range(len(scores)):
        count = rows[side, _COUNT, row, c]
        # log(a / b) = e log 2 + 2 atanh((a - 2^e b) / (a + 2^e b)), with e read off the floats' exponents.
        bits = np.float32(count).view(np.int32)
        shift = np.int32(np.int32(np.float32(count + x).view(np.int32) - bits + 0x400000) & -0x800000)
        scaled = np.int32(bits + shift).view(np.float32)
        t = (x + (count - scaled)) / (x + count + scaled)
        t2 = t * t
        series = np.float32(2) + t2 * (np.float32(2 / 3) + t2 * (np.float32(2 / 5) + t2 * np.float32(2 / 7)))
        log_ratio = t * series + np.float32(shift) * np.float32(math.log(2) / 0x800000)
        scores[c] += scale * (x * rows[side, _LOG, row, c] + (count + x) * log_ratio)


@inner_kernel
def _propose(
    neighbours: Neighbours, state: State, proposals: _Proposals, contexts: _ItemContexts, scores: np.ndarray
) -> None:
    """Fill in the target and the gain of each proposal. `scores` is scratch, as long as one of the state's rows."""
    labels, bigrams, sizes, rows = state
    items, targets, gains = proposals
    tallies, seen = contexts
    classes = len(sizes)
    for position in range(len(items)):
        item = items[position]
        own = labels[item]
        successors, predecessors, loops = _tally(neighbours, labels, item, contexts)
        # `scores[c]` becomes what class c would gain by taking the item, and `stay` what its own class gains by it.
        for c in range(classes):
            scores[c] = 0
        own_after, own_before = tallies[0, own], tallies[1, own]
        inside = own_after + own_before + loops
        stay, size = _growth(bigrams[own, own] - inside, inside), loops
        for side in range(2):
            for i in range(predecessors if side else successors):
                d = seen[side, i]
                x = tallies[side, d]
                _add_growth(scores, rows, side, d, x, 1.0)
                if d != own:
                    stay += _growth((bigrams[d, own] if side else bigrams[own, d]) - x, x)
                if side == 0:
                    size += x
        _add_growth(scores, rows, np.int64(0), classes, size, -2.0)
        stay -= 2 * _growth(sizes[own] - size, size)

        # The rows took each cell alone. Where the old and the new class meet, the changes interact.
        for i in range(classes if loops else successors + predecessors):
            if loops:
                c = i
            elif i < successors:
                c = seen[0, i]
            else:
                c = seen[1, i - successors]
            after, before = tallies[0, c], tallies[1, c]
            if not loops and i >= successors and after:  # It was among the successors too, and is done.
                continue
            if c != own:
                change = 0.0
                if loops or (after and before):
                    diagonal = bigrams[c, c]
                    change += _growth(diagonal + after, before + loops) - _growth(diagonal, before)
                if own_after and before:
                    change += _growth(bigrams[c, own] - before, own_after) - _growth(bigrams[c, own], own_after)
                if own_before and after:
                    change += _growth(bigrams[own, c] - after, own_before) - _growth(bigrams[own, c], own_before)
                scores[c] += change
        for side in range(2):
            for i in range(predecessors if side else successors):
                tallies[side, seen[side, i]] = 0

        scores[0] = scores[own] = -np.inf
        best = argmax(scores)
        targets[position], gains[position] = best, scores[best] - stay


@inner_kernel
def _commit(
    neighbours: Neighbours, state: State, proposals: _Proposals, contexts: _ItemContexts, cells: np.ndarray
) -> float:
    """Make each proposed move that gains on the exact counts, and return the total gain in log-likelihood.

    `cells` is scratch: it lists the row, the column and the change of each class bigram count that a move touches.
    """
    labels, bigrams, sizes, rows = state
    items, targets, gains = proposals
    tallies, seen = contexts
    classes, gained = len(sizes), 0.0
    for position in range(len(items)):
        if not gains[position] > 0:
            continue
        item, new = items[position], targets[position]
        old = labels[item]
        successors, predecessors, loops = _tally(neighbours, labels, item, contexts)
        # List the changes: the item's bigrams leave the old class, and join the new one.
        size, changes = loops, 0
        for label, sign in ((old, -1), (new, 1)):
            for side in range(2):
                for i in range(predecessors if side else successors):
                    d = seen[side, i]
                    cells[changes, side], cells[changes, 1 - side] = label, d
                    cells[changes, 2] = sign * tallies[side, d]
                    changes += 1
                    if sign > 0:
                        size += 0 if side else tallies[side, d]
                        tallies[side, d] = 0
            cells[changes, 0], cells[changes, 1], cells[changes, 2] = label, label, sign * loops
            changes += 1
        if size == sizes[old]:  # no class is left empty
            continue
        # Apply them one by one, since two may touch one cell. They are undone below if they do not gain.
        gain = -2 * (_growth(sizes[new], size) + _growth(sizes[old], -size))
        for i in range(changes):
            gain += _growth(bigrams[cells[i, 0], cells[i, 1]], cells[i, 2])
            bigrams[cells[i, 0], cells[i, 1]] += cells[i, 2]
        if gain > _LEAST_GAIN * size:
            gained += gain
            labels[item] = new
            for label, sign in ((old, -1), (new, 1)):
                sizes[label] += sign * size
                _update_rows(rows, np.int64(label), classes, sizes[label])
            for i in range(changes):
                _update_rows(rows, cells[i, 0], cells[i, 1], bigrams[cells[i, 0], cells[i, 1]])
        else:
            for i in range(changes):
                bigrams[cells[i, 0], cells[i, 1]] -= cells[i, 2]
    return gained
