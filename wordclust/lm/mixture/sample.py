"""Drawing sentences from a mixture, many side by side."""

from collections.abc import Iterator

import numpy as np

from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.query import NOTHING, Contexts
from wordclust.runtime.parallel import parallel_map
from wordclust.text.batch import BOUNDARY

LONGEST_SENTENCE = 2000  # words; a model of text with no sentence ends would go on for ever
_SIDE_BY_SIDE = 4096
_TRIAL = 200  # sentences, which tell how long they are


def sample_sentences(mixture: Mixture, sentences: int, seed: int) -> Iterator[np.ndarray]:
    """Runs of whole sentences, each ended by `BOUNDARY`."""

    def sample_run(first: int) -> np.ndarray:
        return _sample(mixture, min(_SIDE_BY_SIDE, sentences - first), np.random.default_rng([seed, first]))

    return parallel_map(sample_run, range(0, sentences, _SIDE_BY_SIDE))


def sample_tokens(mixture: Mixture, tokens: int, seed: int) -> Iterator[np.ndarray]:
    """`sample_sentences`, for about so many tokens."""
    trial = next(sample_sentences(mixture, _TRIAL, seed))
    return sample_sentences(mixture, max(_TRIAL, tokens * _TRIAL // len(trial)), seed)


def as_contexts(mixture: Mixture, histories: np.ndarray) -> Contexts:
    """From (contexts, length) word ids, oldest first. Nothing is known of the text before them."""
    size, length = histories.shape
    ids = np.full((size, length + 1), NOTHING, np.int32)
    ids[:, 1:] = histories
    return Contexts(mixture.symbols.take(ids.reshape(-1), axis=0), np.arange(1, size + 1) * (length + 1))


def _sample(mixture: Mixture, size: int, random: np.random.Generator) -> np.ndarray:
    unfinished, histories = np.arange(size), np.full((size, 1), BOUNDARY, np.int32)
    sentences, words = list[np.ndarray](), list[np.ndarray]()  # of each step's draws
    while len(unfinished):
        drawn = mixture.draw(as_contexts(mixture, histories), 1, random)
        if len(words) == LONGEST_SENTENCE:
            drawn[:] = BOUNDARY
        sentences.append(unfinished)
        words.append(drawn[:, 0])
        going = drawn[:, 0] != BOUNDARY
        unfinished, histories = (
            unfinished[going],
            np.hstack([histories, drawn])[going, -max(mixture.history_length, 1) :],
        )
    ids: np.ndarray = np.concatenate(words)[np.argsort(np.concatenate(sentences).astype(np.uint16), kind="stable")]
    return ids
