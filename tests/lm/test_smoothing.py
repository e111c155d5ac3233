from pathlib import Path

import numpy as np
import pytest

import wordclust
from tests.reference.ngrams import NaiveModel, recent
from tests.samples import grammar_text
from wordclust.counts import ngrams
from wordclust.lm.backoff.ngrams import TrainingText
from wordclust.lm.mixture.components.cache import Cache
from wordclust.lm.query import Contexts, Scores
from wordclust.lm.schema import CacheRecord
from wordclust.runtime.spill import Budget

SMOOTHINGS = pytest.mark.parametrize("smoothing", ["kneser-ney", "witten-bell", "absolute", "add-k"])
TRAIN = grammar_text(120, classes=3, words=6)
TEST = [*grammar_text(6, seed=1, classes=3, words=6), ["new", "c0w0"], ["c1w0"]]


def probabilities(model, sentences):
    return [10**log10 for _, log10 in model.score_tokens(sentences)]


@pytest.mark.parametrize(
    ("smoothing", "expected"),
    [
        # Over a, b, </s> and <unk>. After a: b twice and a once. The unigram has a 3, b 2 and </s> 2 times.
        ("add-k", (2 + 1) / (3 + 4)),
        ("witten-bell", (2 + 2 * (2 + 3 / 4) / (7 + 3)) / (3 + 2)),
        # Counts are too few for closed-form discounts. b follows one word type, of four bigram types in all.
        ("kneser-ney", (2 - 1 + (1 + 0.5) * (1 - 0.5 + (1 + 0.5 + 0.5) / 4) / 4) / 3),
    ],
)
def test_worked_bigram(smoothing, expected):
    assert wordclust.train(["a b", "a a b"], smoothing=smoothing).explain("a", "b").probability == pytest.approx(
        expected
    )


@SMOOTHINGS
@pytest.mark.parametrize("order", [1, 2, 3, 4, 6, 10])
def test_word_models_agree_with_the_naive_version(order, smoothing):
    expected = NaiveModel(TRAIN, order, smoothing, 0.3).token_probabilities(TEST)
    model = wordclust.train(TRAIN, order=order, smoothing=smoothing, add=0.3)
    assert probabilities(model, TEST) == pytest.approx(expected, rel=1e-5)


@SMOOTHINGS
@pytest.mark.parametrize("order", [2, 4])
def test_small_shards_on_disk_give_the_same_model(order, smoothing, monkeypatch):
    """With 20 rows to a shard, common words are cut into several, and rare ones share one."""
    settings = {"order": order, "smoothing": smoothing, "classes": wordclust.cluster(TRAIN, 4)}
    wordclust.train(TRAIN, **settings).save("whole")
    monkeypatch.setattr(ngrams, "_SHARD_ROWS", 20)
    spilled = wordclust.train(TRAIN, memory="1K", **settings)
    assert not spilled.mixture.ngrams[0].table.levels[0].values.flags.writeable  # it is mapped
    spilled.save("spilled")
    assert Path("spilled").read_bytes() == Path("whole").read_bytes()


@pytest.mark.parametrize("order", [1, 2, 4])
def test_a_class_model_is_class_ngrams_times_emissions(order):
    classes = wordclust.cluster(TRAIN, 4)
    counts, totals = dict(zip(classes, classes.counts, strict=True)), np.bincount(classes.labels, classes.counts)
    train, test = ([[str(classes.get(word)) for word in sentence] for sentence in text] for text in (TRAIN, TEST))
    others = {"</s>": 1, "new": 1 / (list(counts.values()).count(1) + 1)}  # one of as many words as were seen once
    emissions = [others.get(w) or counts[w] / totals[classes[w]] for s in TEST for w in [*s, "</s>"]]
    # The unknown word's class has one word's share of the floor, out of 18 words, </s> and <unk>.
    naive = NaiveModel(train, order, unknown_floor=1 / 20)
    expected = np.multiply(naive.token_probabilities(test), emissions)
    model = wordclust.train(TRAIN, order=order, classes=classes, class_only=True, spelling=False)
    assert probabilities(model, TEST) == pytest.approx(expected, rel=1e-5)


@SMOOTHINGS
def test_one_word_to_a_class_is_the_word_model(smoothing):
    classes = wordclust.cluster(TRAIN, 18, method="random")
    by_class = wordclust.train(TRAIN, order=3, smoothing=smoothing, classes=classes, class_only=True, spelling=False)
    text = [["<unk>" if word == "new" else word for word in sentence] for sentence in TEST]
    assert by_class.score(text) == pytest.approx(wordclust.train(TRAIN, order=3, smoothing=smoothing).score(text))


@pytest.mark.parametrize("order", [1, 2])
def test_the_cache_agrees_with_the_naive_version(order):
    ids = np.random.default_rng(0).integers(0, 5, 80).astype(np.int32)
    contexts = [0, *ids[:-1].tolist()] if order == 2 else [0] * 80
    events = list(zip(contexts, ids.tolist(), strict=True))
    expected = [
        (recent(events, i, events[i], 7) + 0.02 * 0.2) / (recent(contexts, i, contexts[i], 7) + 0.02)
        for i in range(30, 80)
    ]
    scores = Scores(ids[30:, None], np.empty((50, 1, 1)), np.empty((50, 1), np.float32), np.full((50, 1, 4), 0.2))
    cache = Cache(CacheRecord(order, 7), np.arange(5, dtype=np.int32)[:, None])
    cache.score(Contexts(np.insert(ids, 0, 0)[:, None], np.arange(31, 81)), scores, 0, 0)
    assert scores.columns[:, 0, 0] == pytest.approx(expected)


def test_novel_ngrams_are_the_first_of_each_bigram(monkeypatch):
    monkeypatch.setattr("wordclust.text.corpus._CHUNK_TOKENS", 40)
    corpus, firsts = wordclust.read_corpus(TRAIN), {}
    for sentence in TRAIN:
        ids = [0, 0, *corpus.vocabulary.encode(sentence).tolist(), 0]
        for oldest, previous, word in zip(ids, ids[1:], ids[2:], strict=False):
            firsts.setdefault((previous, word), [word, previous, oldest])
    blocks = list(TrainingText([corpus], corpus.vocabulary, 3, Budget()).novel().blocks())
    assert len(blocks) > 1
    assert [row for block in blocks for row in block.words.tolist()] == list(firsts.values())
