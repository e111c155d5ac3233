"""A table's expected counts, and the probabilities that make such counts likeliest.

An entry is read only when no longer context lists its word. So its count is its probability times its exposure: the
weight of the histories from which it can be reached. Kneser-Ney's continuation counts approximate this.

`count` goes from probabilities to counts. Pruning hands the counts of dropped entries to their suffixes, and `fit` goes
from those counts back to probabilities.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wordclust.lm.distill.levels import LinkedLevel
from wordclust.runtime.jit import inner_kernel

_INERTIA = 1e-4  # of a context's histories: an entry with less exposure than that keeps its probability
_LEAST = 1e-7  # that a context leaves for the words it lacks; an ARPA file's digits could not tell less from none
_MOST_BACKOFF = 100  # a higher weight would magnify the rounding of the file's numbers


def normalize(levels: list[LinkedLevel]) -> None:
    """Set the back-off weights, so that every context sums to 1."""
    levels[0].values /= levels[0].values.sum(dtype=np.float64)
    for below, level in pairwise(levels):
        _normalize(level.starts, level.suffixes, below.values, level.values, level.backoffs)


def count(levels: list[LinkedLevel], unknown_rate: float, steps: int | None = None) -> None:
    """Fill in the counts that the table expects in its own text, by power iteration: no text is drawn.

    Real text has unknown words, after which no context is left. They also make the text forget how it started. That
    takes more `steps` at higher orders, whose long phrases fill up slowly: 9 at order 3, and 35 at order 5.
    """
    normalize(levels)
    for steps_left in reversed(range(steps or len(levels) * (2 * len(levels) - 3))):
        # The last steps go halfway, since whole ones go round in circles where all lines are equally long.
        rate = np.float32(0.5 if steps_left < 2 else 1)
        _count_once(levels)
        # After a token, the context is the longest that its n-gram ends in.
        for length in reversed(range(len(levels))):
            level = levels[length]
            if length + 1 < len(levels):
                above = levels[length + 1]
                above.ending += rate * ((1 - unknown_rate) * level.counts[above.prefixes] - above.ending)
                level.counts[above.prefixes] = 0
            if length:
                _add_at(levels[length - 1].counts, level.suffixes, level.counts)
        levels[0].ending += rate * (levels[0].counts.sum() + unknown_rate - levels[0].ending)
    _count_once(levels)


def frequencies(levels: list[LinkedLevel]) -> list[np.ndarray]:
    """How often each n-gram is expected, whichever entry it is read from."""
    totals = [level.counts.copy() for level in levels]
    for length in range(len(levels) - 1, 0, -1):
        _add_at(totals[length - 1], levels[length].suffixes, totals[length])
    return totals


def fit(levels: list[LinkedLevel], sweeps: int) -> list[np.ndarray]:
    """Refit the probabilities to the counts. Returns each entry's exposure.

    Exposure depends on the back-off weights above, and those on the probabilities below, so they are refined in turn.
    """
    exposures: list[np.ndarray] = []
    for _ in range(sweeps):
        exposures.clear()
        for length, arriving, exposure in _exposures(levels):
            level, lower = levels[length], levels[max(length - 1, 0)].values
            _refit(level.starts, level.counts, level.backed_off, arriving, exposure, level.values)
            if length:
                _normalize(level.starts, level.suffixes, lower, level.values, level.backoffs)
            exposures.insert(0, exposure)
        normalize(levels)
    return exposures


def _count_once(levels: list[LinkedLevel]) -> None:
    for length, arriving, exposure in _exposures(levels):
        level = levels[length]
        np.multiply(exposure, level.values, out=level.counts)
        _leftover(level.starts, level.values, arriving, level.backed_off)


def _exposures(levels: list[LinkedLevel]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """From the highest level down: the weight of the histories that come to each context, and each entry's exposure.

    The caller may change a level before the next one is worked out from it.
    """
    for length in reversed(range(len(levels))):
        level = levels[length]
        arriving, hidden = level.ending.astype(np.float64), np.zeros(len(level.targets))
        if length + 1 < len(levels):
            above = levels[length + 1]
            _pass_down(above.starts, above.shorter, above.suffixes, above.backed_off, level.values, arriving, hidden)
        exposure = np.empty(len(hidden), np.float32)
        _expose(level.starts, arriving, hidden, exposure)
        del hidden
        yield length, arriving, exposure


@inner_kernel
def _pass_down(
    starts: np.ndarray, shorter: np.ndarray, suffixes: np.ndarray, backed_off: np.ndarray, lower: np.ndarray,
    arriving: np.ndarray, hidden: np.ndarray,
) -> None:  # fmt: skip
    """Each context passes its histories to the shorter one, and hides them from the words that it lists itself."""
    for context in range(len(shorter)):
        room = 1.0
        for entry in range(starts[context], starts[context + 1]):
            room -= lower[suffixes[entry]]
        passed = backed_off[context] / max(room, _LEAST)
        arriving[shorter[context]] += passed
        for entry in range(starts[context], starts[context + 1]):
            hidden[suffixes[entry]] += passed


@inner_kernel
def _expose(starts: np.ndarray, arriving: np.ndarray, hidden: np.ndarray, exposure: np.ndarray) -> None:
    for context in range(len(arriving)):
        for entry in range(starts[context], starts[context + 1]):
            exposure[entry] = max(arriving[context] - hidden[entry], 0.0)


@inner_kernel
def _leftover(starts: np.ndarray, values: np.ndarray, arriving: np.ndarray, backed_off: np.ndarray) -> None:
    for context in range(len(arriving)):
        left = 1.0
        for entry in range(starts[context], starts[context + 1]):
            left -= values[entry]
        backed_off[context] = arriving[context] * max(left, 0.0)


@inner_kernel
def _refit(
    starts: np.ndarray, counts: np.ndarray, backed_off: np.ndarray, arriving: np.ndarray, exposure: np.ndarray,
    values: np.ndarray,
) -> None:  # fmt: skip
    """Each probability becomes its count over its exposure, scaled to sum to 1 with the share that backs off."""
    for context in range(len(arriving)):
        if arriving[context] < 1e-30:
            continue
        inertia, total = _INERTIA * arriving[context], backed_off[context] / arriving[context]
        for entry in range(starts[context], starts[context + 1]):
            values[entry] = (counts[entry] + inertia * values[entry]) / (exposure[entry] + inertia)
            total += values[entry]
        for entry in range(starts[context], starts[context + 1]):
            values[entry] = max(values[entry] / total, 1e-30)


@inner_kernel
def _normalize(
    starts: np.ndarray, suffixes: np.ndarray, lower: np.ndarray, values: np.ndarray, backoffs: np.ndarray
) -> None:
    for context in range(len(backoffs)):
        listed, room = 0.0, 1.0
        for entry in range(starts[context], starts[context + 1]):
            listed += values[entry]
            room -= lower[suffixes[entry]]
        room = max(room, 1e-30)
        backoff = max(1 - listed, _LEAST) / room
        backoffs[context] = min(backoff, _MOST_BACKOFF)
        if backoff > _MOST_BACKOFF or listed > 1 - _LEAST:
            for entry in range(starts[context], starts[context + 1]):
                values[entry] *= (1 - backoffs[context] * room) / listed


@inner_kernel
def _add_at(totals: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(places)):
        totals[places[i]] += values[i]
