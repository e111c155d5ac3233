"""Whether classes from elsewhere were found on held-out text too, which would flatter them.

Two things give that away. The classes may list the words that only the held-out text has. And a rare word's class
betrays which text placed it, since a few contexts decide it. To measure that, each rare word's class is predicted by

    P(class | word) ∝ P(class | spelling) · P(training contexts | class)^a · P(held-out contexts | class)^b

and the weights a and b are fitted. Classes from the training text alone have b near 0, since they never saw those
contexts. Classes from both texts have b near a. Classes from some other text have both well below 0.5.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.clustering import Clustering
from wordclust.classes.metrics import one_hot
from wordclust.counts.pairs import Counts, count_corpus, regroup
from wordclust.text.batch import UNKNOWN
from wordclust.text.corpus import Corpus, as_corpus
from wordclust.text.settings import UNCUT

RARE = 20  # a commoner word's class owes little to its few held-out contexts
_LEAST_WORDS = 100  # fewer are no evidence
_MOST_CELLS = 400_000  # rare words times classes
_PRIOR_TOKENS = 20  # smooths each class's contexts towards those of the whole text
_STANDARD_ERRORS = 2.5
# Bounds on b, less those errors. In English, German and conversation, classes from any text without the held-out part
# stay below the first, and classes from the training text alone below the second.
_ABOVE_OTHER_TEXT, _ABOVE_NOTHING = 0.35, 0.15
_FEW_CLASSES = 30  # tag sets are this small, and cover a text's vocabulary as its own classes do


class _Weights(NamedTuple):
    training: float
    held_out: float
    least_held_out: float  # less some standard errors


def saw_held_out(sets: Sequence[Clustering], training: Corpus, *held_out: Corpus) -> list[bool]:
    """For each set of classes, whether it was found on any of the `held_out` texts, with or without `training`."""
    if not sets:
        return []
    trained, *held = (count_corpus(as_corpus(text, UNCUT), 1) for text in (training, *held_out))
    return [_saw_any(classes, trained, held) for classes in sets]


def _saw_any(classes: Clustering, training: Counts, held_out: list[Counts]) -> bool:
    listed, trained = _folded(classes.words), _folded(training.vocabulary.words[1:])
    held_only = [_folded(text.vocabulary.words[1:]) - trained for text in held_out]
    of_these_texts = len(listed.difference(trained, *held_only)) <= len(listed) / 10
    for words in held_only:
        # A few held-out words are evidence if the file has next to no others. A general word list has most of any.
        if of_these_texts and len(words) >= 3 and len(words & listed) >= 0.9 * len(words):
            return True
        if len(words) >= _LEAST_WORDS and words <= listed:  # no other text has every one of so many rare words
            return True

    # Methods on vectors follow their contexts loosely, so a low b counts too where the vocabulary rules out other text.
    vocabulary = training.vocabulary
    common = _folded([word for word, count in zip(vocabulary.words, vocabulary.counts, strict=True) if count >= 5][1:])
    own_text = of_these_texts and len(common & listed) >= 0.99 * len(common) and classes.k > _FEW_CLASSES
    for text in held_out:
        weights = _context_weights(classes, training, text)
        as_much_as_training = weights.held_out > weights.training / 2
        if as_much_as_training and weights.least_held_out > (_ABOVE_NOTHING if own_text else _ABOVE_OTHER_TEXT):
            return True
    return False


def _folded(words: list[str]) -> set[str]:
    return {word.casefold() for word in words} - {UNKNOWN}


def _context_weights(classes: Clustering, training: Counts, held_out: Counts) -> _Weights:
    """a and b, from the rare words that both texts have and the classes list."""
    texts, size = (training, held_out), classes.k + 2  # with the boundary, and a class of unlisted words
    labels = [np.append(0, classes.classify(text.vocabulary.words[1:]) + 1) for text in texts]
    # Choose the words: listed by the classes, in both texts, and rare in the two together.
    is_rare = (training.vocabulary.counts <= RARE) & (classes.positions(training.vocabulary.words) >= 0)
    is_rare[0] = False
    in_training = np.array([training.vocabulary.ids.get(word, 0) for word in held_out.vocabulary.words])
    totals = held_out.vocabulary.counts + training.vocabulary.counts[in_training]
    chosen = np.flatnonzero(is_rare[in_training] & (totals <= RARE))
    if len(chosen) < _LEAST_WORDS:
        return _Weights(0, 0, 0)
    # Thin them out evenly to bound the work. `words` has their ids in each text.
    chosen = chosen[:: len(chosen) // max(_MOST_CELLS // size, 3 * _LEAST_WORDS) + 1]
    words, own = (in_training[chosen], chosen), labels[1][chosen]

    class_bigrams = regroup(training.bigrams, labels[0], size) + regroup(held_out.bigrams, labels[1], size)
    fits = np.zeros((2, len(own), size))
    for turn in (csr_array, _transposed):  # the classes that follow a word, then those before it
        contexts = [
            turn(text.bigrams)[rows] @ one_hot(text_labels, size)
            for text, rows, text_labels in zip(texts, words, labels, strict=True)
        ]
        fits += _log_likelihoods(contexts, turn(class_bigrams), own)

    rare = np.flatnonzero(is_rare)
    spellings = [training.vocabulary.words[word] for word in rare.tolist()]
    priors = _log_priors(spellings, labels[0][rare], np.searchsorted(rare, words[0]), size)
    return _fit_weights(np.concatenate([fits, priors]), own)


def _log_priors(words: list[str], labels: np.ndarray, chosen: np.ndarray, size: int) -> np.ndarray:
    """(3, chosen, classes): each class's share of the other `words`; and of those that begin alike, or end alike."""
    # Each word is taken out of the counts that predict it.
    itself = one_hot(labels[chosen], size).toarray()
    shares = (np.bincount(labels, minlength=size) - itself + 0.1) / len(words)
    priors = [np.log(shares)]
    for letters in (slice(None, 2), slice(-2, None)):
        kinds = np.unique([word[letters] for word in words], return_inverse=True)[1]
        alike = csr_array((np.ones(len(words)), (kinds, labels)), (kinds.max() + 1, size))[kinds[chosen]].toarray()
        priors.append(np.log1p((alike - itself) / shares))
    return np.array(priors)


def _transposed(matrix: csr_array) -> csr_array:
    return matrix.T.tocsr()


def _log_likelihoods(contexts: list[csr_array], class_bigrams: csr_array, own: np.ndarray) -> np.ndarray:
    """(texts, words, classes): how well each class explains a word's `contexts` in each text, up to a constant.

    A word's own class is taken without the word's own counts, so that it has no head start.
    """
    totals = class_bigrams.sum(axis=1)
    prior = _PRIOR_TOKENS * (totals + 1) / totals.sum()
    # log(count + prior) less log(prior), which is the same for every class and leaves the matrix sparse.
    logs = class_bigrams.astype(np.float64)
    logs.data = np.log1p(logs.data / prior[logs.indices])
    in_all_texts = (contexts[0] + contexts[1]).toarray()
    own_logs = np.log1p((class_bigrams[own].toarray() - in_all_texts) / prior)
    own_totals = totals[own] - in_all_texts.sum(axis=1)
    fits = []
    for counts in contexts:
        tokens = counts.sum(axis=1)
        fit = (counts @ logs.T).toarray() - np.outer(tokens, np.log(totals + _PRIOR_TOKENS))
        fit[np.arange(len(own)), own] = (counts * own_logs).sum(axis=1) - tokens * np.log(own_totals + _PRIOR_TOKENS)
        fits.append(fit)
    return np.array(fits)


def _fit_weights(fits: np.ndarray, own: np.ndarray) -> _Weights:
    """The weights of `fits` under which the words' `own` classes are likeliest, with a unit normal prior."""
    from scipy.optimize import minimize
    from scipy.special import logsumexp, softmax

    fits = fits - fits[:, np.arange(len(own)), own][:, :, None]

    def logits(weights: np.ndarray) -> np.ndarray:
        return np.asarray(np.einsum("f,fwk->wk", weights, fits))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        values = logits(weights)
        gradient = (softmax(values, axis=1) * fits).sum(axis=(1, 2))
        return logsumexp(values, axis=1).sum() + weights @ weights / 2, gradient + weights

    weights = minimize(loss, np.full(len(fits), 0.5), jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
    # The information is the covariance of the fits under the predicted classes.
    weighted = softmax(logits(weights), axis=1) * fits
    means = weighted.sum(axis=2)
    information = np.einsum("awk,bwk->ab", weighted, fits) - means @ means.T + np.eye(len(fits))
    error = np.sqrt(np.linalg.inv(information)[1, 1])
    return _Weights(weights[0], weights[1], weights[1] - _STANDARD_ERRORS * error)
