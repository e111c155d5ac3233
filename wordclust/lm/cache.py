"""A decaying cache: what followed this context lately, with each occurrence worth half after `half_life` tokens.

P(w | h) = (recent(h, w) + ε · fallback(w)) / (recent(h) + ε)
"""

import msgspec
import numpy as np

from wordclust.counts.ngrams import Ngrams
from wordclust.runtime.jit import inner_kernel

_EPSILON = 0.02
_HALF_LIVES = 30  # after this many, a token is worth less than rounding


class Cache(msgspec.Struct):
    order: int
    half_life: int
    classes: np.ndarray | None = None  # what is remembered, if not the word itself
    emissions: np.ndarray | None = None  # P(word | its class)

    @property
    def memory(self) -> int:
        """How many tokens back it needs to see."""
        return _HALF_LIVES * self.half_life

    def recall(self, ngrams: Ngrams, past: Ngrams, fallback: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities, and how much the cache holds for each context.

        `ngrams` either continue `past`, each seeing those before it, or share a history as rival continuations.
        """
        past = past.select(slice(-self.memory, None))
        running = len(ngrams.history[0]) == len(ngrams.targets)
        (old_contexts, old_events), (contexts, events) = self._keys(past), self._keys(ngrams)
        held = self._recent(old_contexts, contexts, running) + _EPSILON
        found = self._recent(old_events, events, running)
        if self.emissions is not None:
            found *= self.emissions[ngrams.targets]
        return (found + _EPSILON * fallback) / held, held

    def _keys(self, ngrams: Ngrams) -> tuple[np.ndarray, np.ndarray]:
        """A number for each context, and one for each context with its target. Large ones wrap, as a hash."""
        contexts = np.zeros(len(ngrams.history[0]), np.int64)
        for words in ngrams.history[: self.order - 1]:
            contexts = (contexts + words) * 2_654_435_761
        return contexts, contexts + (ngrams.targets if self.classes is None else self.classes[ngrams.targets])

    def _recent(self, old: np.ndarray, new: np.ndarray, running: bool) -> np.ndarray:
        distinct, keys = np.unique(np.concatenate([old, new]), return_inverse=True)
        recent, worth, times = np.empty(len(keys)), np.zeros(len(distinct)), np.zeros(len(distinct), np.int64)
        _decay(keys, len(keys) if running else len(old), np.log(2) / self.half_life, worth, times, recent)
        return recent[len(old) :]


@inner_kernel
def _decay(
    keys: np.ndarray, remembered: int, rate: float, worth: np.ndarray, times: np.ndarray, recent: np.ndarray
) -> None:
    """Fill in what each key's earlier occurrences are worth by then. Only the first `remembered` keys occur."""
    for i in range(len(keys)):
        key = keys[i]
        recent[i] = worth[key] * np.exp(rate * (times[key] - min(i, remembered)))
        if i < remembered:
            worth[key], times[key] = recent[i] + 1, i
