import string
from collections import Counter
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array
from scipy.special import softmax

import wordclust
from tests.samples import WEEKDAYS, grammar_text
from wordclust import InputError
from wordclust.lm import scoring
from wordclust.lm.backoff import index
from wordclust.lm.mixture import fit, mixture
from wordclust.lm.mixture.components.soft import train_soft
from wordclust.lm.mixture.fit import fit_network, fixed_weights
from wordclust.lm.mixture.weights import Weights
from wordclust.lm.query import Contexts
from wordclust.lm.schema import Network, WeightsRecord
from wordclust.runtime import store
from wordclust.runtime.parallel import use_threads
from wordclust.text.reader import sentence_batches

VALID, TEST = grammar_text(500, seed=1), [*grammar_text(30, seed=2), ["new", "c0w0"], ["c1w0"]]
WORDS = [f"c{label}w{word}" for label in range(6) for word in range(12)]
OTHER = [[word for word in sentence if word != "c3w1"] for sentence in grammar_text(200, seed=7, classes=7, words=9)]
KINDS = {
    "unigram": {"order": 1},
    "trigram": {"order": 3},
    "pooled": {"min_count": 20},
    "add-k": {"order": 3, "smoothing": "add-k", "classes": "exchange"},
    "witten-bell": {"order": 3, "smoothing": "witten-bell", "classes": "exchange"},
    "classes": {"classes": "exchange"},
    "class unigram": {"order": 1, "classes": "exchange"},
    "class only": {"order": 4, "classes": "exchange", "class_only": True},
    "soft": {"order": 3, "classes": "em"},
    "cache": {"cache": True},
    "ensemble": {"ensemble": True},
    "best": {"order": 4, "ensemble": True, "effort": "best", "vocab": [*WORDS[5:], "unseen"]},
    "fixed vocabulary": {"order": 3, "vocab": [*WORDS[5:], "unseen", "unheard"], "classes": "exchange"},
    "background text": {"order": 3, "background": OTHER, "ensemble": True},
    "background model": {"order": 3, "background": "model"},
    "cut background": {"order": 3, "background": "model", "vocab": [*WORDS[5:], "unseen"]},
    "arpa": {"order": 4},
    "mixed": {"order": 3},
    "everything": {"order": 6, "ensemble": True, "effort": "best", "cache": True, "classes": "em", "min_count": 12},
}


@pytest.fixture(scope="module", params=KINDS)
def model(request, text, tmp_path_factory):
    settings = KINDS[request.param].copy()
    if "classes" in settings:  # from less text, so that some words have no class
        settings["classes"] = wordclust.cluster(text[:40], 7, method=settings["classes"], dims=3)
    if settings.get("background") == "model":
        settings["background"] = wordclust.train(OTHER, order=4, classes=wordclust.cluster(OTHER, 7))
    model = wordclust.train(text, VALID, **settings)
    if request.param == "mixed":
        return wordclust.mix([model, wordclust.train(OTHER, order=4)], [0.7, 0.3])
    if request.param == "arpa":
        return wordclust.load_model(model.export(tmp_path_factory.mktemp("arpa") / "model.arpa")[0])
    return model


def scored_distribution(model, context):
    """Each outcome's probability by the path that eval takes: one running text for each."""
    endings = [[] if word == "</s>" else [word] for word in model.words]
    return np.array([10 ** model.score_tokens([context + ending])[len(context)][1] for ending in endings])


@pytest.mark.parametrize("context", [[], ["new"], ["c0w0", "c3w1", "c0w0", "c3w11", "c0w0"]])
def test_every_model_sums_to_one(model, context):
    scored = scored_distribution(model, context)
    assert scored.sum() == pytest.approx(1, abs=1e-5)
    assert scored.min() > 0
    assert model.distribution(context) == pytest.approx(scored, rel=1e-4)


def test_saved_and_loaded_it_gives_the_same_figures(model):
    model.save("model")
    assert wordclust.evaluate("model", TEST) == wordclust.evaluate(model, TEST)


def test_scores_depend_on_neither_blocks_nor_later_text(model, monkeypatch):
    whole = model.score(TEST)
    assert model.score(TEST[:9]) == pytest.approx(whole[:9])
    monkeypatch.setattr(mixture.Mixture, "block", 37)
    assert model.score(TEST) == pytest.approx(whole, rel=1e-6)


@pytest.mark.parametrize(("bos", "eos"), [(True, True), (False, True), (True, False), (False, False)])
def test_a_batch_a_sentence_and_word_by_word_agree(model, bos, eos):
    for words in [*TEST[-4:], ["c0w0", "c3w1x", "c0w0", "c0w0", "<unk>", "c0w0"], []]:
        state, steps = model.start(bos=bos), []
        for word in [*words, "</s>"] if eos else words:
            log10, state = model.advance(state, word)
            steps.append(log10)
        assert [log10 for _, log10 in model.score_tokens([words], bos=bos, eos=eos)] == pytest.approx(steps, abs=1e-6)
        assert model.score(" ".join(words), bos=bos, eos=eos) == pytest.approx(sum(steps), abs=1e-5)
        assert model.score([words], bos=bos, eos=eos)[0] == pytest.approx(sum(steps), abs=1e-5)
        assert isinstance(hash(state), int)


def test_the_index_is_built_only_within_half_of_the_free_memory(text, monkeypatch):
    model = wordclust.train(text, order=4)
    expected, size = model.score(" ".join(TEST[0])), index.build_index(model.mixture.layout).slots.nbytes
    monkeypatch.setattr(index, "memory_left", lambda: 2 * size)
    assert index.build_index(model.mixture.layout) is not None
    monkeypatch.setattr(index, "memory_left", lambda: 2 * size - 1)
    assert index.build_index(model.mixture.layout) is None
    assert wordclust.Model(model.record).score(" ".join(TEST[0])) == pytest.approx(expected)


ODD_STRINGS = [
    "", " ", "c0w0", " c0w0\tc1w0 \r\n", "c0w0\nc1w0", "c0w0\u00a0c1w0\x1cc2w0", "\ufeffc0w0 cafe\u0301",
    "caf\xe9 \ud800", "<s> c0w0 c1w0 </s>", "c0w0 </s> c1w0", "<UNK> <unk> new c0w0", "c0w0\x01 a-word-of-many-letters",
    "c0w0 c5w3 " * 900,
]  # fmt: skip


@pytest.mark.parametrize("settings", [{"order": 1}, {"order": 5}, {"order": 3, "min_count": 9}, {"lowercase": True}])
@pytest.mark.parametrize(("bos", "eos"), [(True, True), (False, False)])
def test_a_word_ngram_scores_bytes_as_it_does_tokens(text, settings, bos, eos, monkeypatch):
    """Strings go to a kernel of their own, and `score_tokens` through the mixture."""
    monkeypatch.setattr(scoring, "_TASK_SENTENCES", 3)
    model = wordclust.train([*text, *[["caf\xe9", "a-word-of-many-letters"]] * 9], **settings)
    strings = [*map(" ".join, text[:40] + TEST), *ODD_STRINGS]
    expected = [sum(log10 for _, log10 in model.score_tokens(string, bos=bos, eos=eos)) for string in strings]
    assert [model.score(string, bos=bos, eos=eos) for string in strings] == pytest.approx(expected)
    for given in (strings, iter(strings), [*strings[:7], strings[7].split(), *strings[8:]]):
        assert model.score(given, bos=bos, eos=eos) == pytest.approx(expected)
    monkeypatch.setattr(scoring, "_TASK_SENTENCES", 1000)
    assert model.score([""] * 500 + strings[:70], bos=bos, eos=eos)[500:] == pytest.approx(expected[:70])
    for faulty in ("a\0b", ["a\0b", "c"]):
        with pytest.raises(InputError, match="NUL"):
            model.score(faulty)


def test_a_cache_runs_on_between_batches(model):
    batches = [batch for part in (TEST[:7], TEST[7:]) for batch in sentence_batches(part, model.text_settings)]
    in_two = np.concatenate([model.word_scores(scored) for scored in model.stream(batches)])
    assert in_two == pytest.approx([log10 for _, log10 in model.score_tokens(TEST)], abs=1e-6)


@pytest.mark.parametrize("context", [[], ["c1w0", "c3w1", "c1w0", "c3w0", "c1w0"]])
def test_draws_follow_the_distribution(model, context):
    draws, expected = 100_000, model.distribution(context)
    histories = np.tile(np.append(0, model.vocabulary.encode(context)), (draws // 4, 1))
    drawn = model.mixture.draw(Contexts.of(histories, model.mixture.symbols), 4, np.random.default_rng(0))
    errors = np.bincount(drawn.reshape(-1), minlength=len(expected)) - draws * expected
    assert np.abs(errors / np.sqrt(draws * expected + 1)).max() < 4.5


def test_sampled_sentences_are_seeded_and_start_as_the_model_says(model):
    sentences = model.sample(5000, seed=3)
    with use_threads(1):
        assert sentences == model.sample(5000, seed=3) != model.sample(5000, seed=4)
    starts = Counter(tuple([*sentence.split(), "</s>", "</s>"][:2]) for sentence in sentences)
    (first, second), times = next(item for item in starts.most_common() if "</s>" not in item[0])
    expected = 5000 * model.explain([], first).probability * model.explain([first], second).probability
    assert abs(times - expected) < 4.5 * expected**0.5


def test_a_long_sample_does_not_repeat_itself(text, monkeypatch):
    monkeypatch.setattr(mixture, "_SIDE_BY_SIDE", 50)
    sentences = wordclust.train(text).sample(120)
    assert len(sentences) == 120
    assert sentences[:50] != sentences[50:100]


def test_states_are_equal_once_the_difference_is_out_of_reach(text):
    """That lets a beam search merge them."""
    model = wordclust.train(text, order=3)

    def after(words):
        return reduce(lambda state, word: model.advance(state, word)[1], words.split(), model.start())

    assert after("c0w0 c1w0 c1w1") == after("c2w0 c1w0 c1w1") == after("c1w0 c1w1") != after("c0w0 c1w1")
    assert after("c0w0 </s>") == model.start()


def test_a_prediction_adds_up(model):
    best = model.predict("c0w0", top=1)[0]
    assert best.probability == pytest.approx(model.distribution("c0w0").max()) == sum(best[2:])
    assert (best.from_cache > 0) == model.settings.cache
    assert (best.from_words > 0) != model.settings.class_only


def test_friday_borrows_from_the_other_weekdays():
    assert "on friday" not in WEEKDAYS["train"].read_text()
    classes = wordclust.cluster(WEEKDAYS["train"], 10)
    assert sorted(classes.members[classes["friday"]]) == ["friday", "monday", "thursday", "tuesday", "wednesday"]
    plain, smoothed = (wordclust.train(WEEKDAYS["train"], WEEKDAYS["valid"], classes=given) for given in ([], classes))
    friday, paris = (smoothed.explain("we met on", word) for word in ("friday", "paris"))
    assert plain.explain("we met on", "friday").probability <= plain.explain("we met on", "paris").probability
    assert friday.probability > 5 * max(paris.probability, plain.explain("we met on", "friday").probability)
    assert friday.from_classes > 0.9 * friday.probability


def test_small_and_repeated_texts_train_and_sum_to_one():
    lines = grammar_text(30, seed=3)
    letters = [np.random.default_rng(seed).choice(list(string.ascii_lowercase), 900).tolist() for seed in range(9)]
    for corpus in [*(lines[:length] for length in range(1, 31)), lines + lines, letters]:
        options = [{}, {"classes": wordclust.cluster(corpus, 2)}]
        for settings in options + [{"ensemble": True, "cache": True}] * (len(corpus) in (1, 2, 3, 9, 60)):
            distribution = wordclust.train(corpus, order=3, **settings).distribution(corpus[0][:2])
            assert distribution.sum() == pytest.approx(1, abs=1e-5)
            assert distribution.min() > 0


def test_without_validation_text_everything_is_still_counted(text):
    model = wordclust.train(text, order=3, ensemble=True)
    assert model.vocabulary.counts.sum() == sum(len(sentence) + 1 for sentence in text)
    assert (
        wordclust.evaluate(model, VALID).perplexity
        < wordclust.evaluate(wordclust.train(text, order=3), VALID).perplexity
    )


def test_a_cache_learns_from_the_text_so_far(text):
    bursts = [sentence for sentence in VALID[:150] for _ in range(3)]
    first, again = wordclust.train(text, bursts, cache=True).score([TEST[0], TEST[0]])
    assert again > first + 1


def test_em_finds_the_likeliest_weights():
    probabilities = np.random.default_rng(0).beta((1, 2), (3, 7), (5000, 2))
    best = minimize_scalar(lambda w: -np.log(probabilities @ (w, 1 - w)).sum(), bounds=(0, 1), method="bounded").x
    assert fixed_weights(probabilities)[0] == pytest.approx(best, abs=2e-3)


def test_the_network_learns_which_model_to_trust():
    features = np.random.default_rng(0).normal(size=(20_000, 3)).astype(np.float32)
    probabilities = np.where((features[:, :1] > 0) == [True, False], 0.5, 0.01)
    names, columns, fixed = ["x", "y", "z"], ["a", "b"], np.full(2, 0.5)
    network = fit_network(probabilities, features, np.arange(20_000), names, fixed, np.random.default_rng(0))
    stored = Weights(WeightsRecord(columns, fixed, network), columns, names)
    weights = stored.at(np.array([[1, 0, 0], [-1, 0, 0]], np.float32))
    assert weights.diagonal().min() > 0.95


def test_dropout_keeps_the_network_from_learning_noise(monkeypatch):
    """No feature says anything, so equal weights are the best that can be had."""
    random, names, fixed = np.random.default_rng(0), list(map(str, range(60))), np.full(2, 0.5)
    features = random.normal(size=(4000, 60)).astype(np.float32)
    probabilities = np.where(random.random((4000, 1)) < 0.5, [0.5, 0.01], [0.01, 0.5]).astype(np.float32)

    def error():
        network = fit_network(probabilities, features, np.arange(3000), names, fixed, np.random.default_rng(0))
        return Weights(WeightsRecord(["a", "b"], fixed, network), ["a", "b"], names).at(features[3000:]).var()

    with_dropout = error()
    monkeypatch.setattr(fit, "_DROPOUT", 0.0)
    assert with_dropout < 0.92 * error()


def test_the_network_gives_the_weights_of_its_formula():
    random, names, columns = np.random.default_rng(0), list(map(str, range(21))), list("abcde")
    features = (random.normal(size=(50, 21)) * (random.random((50, 21)) < 0.6)).astype(np.float32)
    centre, spread, fixed = random.normal(size=21), random.uniform(1, 2, 21), random.dirichlet(np.ones(5))
    first, second = random.normal(0, 0.5, (22, 13)), random.normal(size=(13, 5))
    hidden = np.maximum((features - centre) / spread @ first[:-1] + first[-1], 0)
    weights = Weights(WeightsRecord(columns, fixed, Network(names, centre, spread, first, second)), columns, names)
    assert weights.at(features) == pytest.approx(softmax(np.log(fixed) + hidden @ second, axis=1), rel=1e-4)


def test_a_model_tokenizes_as_it_was_trained():
    wordclust.train(["The cat sat. The dog didn't."], tokenize="prose", lowercase=True).save("model")
    model = wordclust.load_model("model")
    assert [word for word, _ in model.score_tokens("THE cat didn't.")] == ["the", "cat", "did", "n't", ".", "</s>"]
    assert len(model.score(["The cat sat. The dog sat.", "", "Cat"])) == 3


def test_soft_classes_that_are_certain_give_the_class_bigram():
    bigrams = csr_array([[0, 30, 10], [20, 0, 10], [20, 0, 0]])
    soft = train_soft("soft", bigrams, csr_array(np.eye(3)), class_only=True)
    assert soft.transitions == pytest.approx(bigrams.toarray() / bigrams.sum(axis=1)[:, None], abs=0.03)


def test_damaged_and_newer_files(text, monkeypatch):
    monkeypatch.setattr(store, "_UNCHECKED_SIZE", 0)  # as if it were a large file
    wordclust.train(text).save("model")
    whole = Path("model").read_bytes()
    for content, cause in (
        (whole[:-1], "truncated"),
        (whole[:12] + b"\x63" + whole[13:], "upgrade"),
        (whole[:-900] + bytes(200) + whole[-700:], "damaged"),
        (b"a b", "not a"),
    ):
        Path("broken").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            wordclust.load_model("broken")
