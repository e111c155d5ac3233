"""Any model as one back-off n-gram."""

import re
from pathlib import Path

import pytest

import wordclust
from tests.samples import grammar_text
from wordclust.runtime.parallel import use_threads

TRAIN, VALID, TEST = (grammar_text(size, seed, classes=8, words=30) for size, seed in ((500, 0), (500, 1), (1000, 2)))


@pytest.fixture(scope="module")
def ensemble():
    return wordclust.train(TRAIN, VALID, order=3, ensemble=True, cache=True)


@pytest.fixture(scope="module")
def exported(ensemble, tmp_path_factory):
    return Path(ensemble.export(tmp_path_factory.mktemp("export") / "model.arpa")[0])


@pytest.fixture(scope="module")
def news():
    return [[word for word in words if word != "<unk>"] for words in wordclust.read_corpus("ptb:valid")]


def entries(path):
    return {tuple(line.split("\t")[1].split()) for line in Path(path).read_text("utf-8").splitlines() if "\t" in line}


def perplexity(model):
    return wordclust.evaluate(model, TEST).perplexity


def test_at_the_word_models_size_it_keeps_most_of_the_gain(ensemble, exported):
    plain = wordclust.train(TRAIN, order=3)
    plain.export("plain.arpa")
    assert len(entries(exported)) <= len(entries("plain.arpa"))
    assert len(entries(exported) - entries("plain.arpa")) > 100  # n-grams that the text never had
    assert perplexity(exported) < perplexity(plain) - 0.7 * (perplexity(plain) - perplexity(ensemble))


def test_it_sums_to_one_in_every_context_by_kenlm(kenlm, ensemble, exported):
    theirs, listed = kenlm.Model(str(exported)), entries(exported)
    for gram in listed:
        assert len(gram) == 1 or {gram[:-1], gram[1:]} <= listed
    for context in {gram[:-1] for gram in listed}:
        state, after = kenlm.State(), kenlm.State()
        (theirs.BeginSentenceWrite if "<s>" in context else theirs.NullContextWrite)(state)
        for word in context["<s>" in context :]:
            theirs.BaseScore(state, word, after)
            state, after = after, state
        assert sum(10 ** theirs.BaseScore(state, word, after) for word in ensemble.words) == pytest.approx(1, abs=1e-5)


def test_kaldi_compiles_it(kaldilm, exported):
    arcs = kaldilm.arpa2fst(str(exported), disambig_symbol="#0").splitlines()
    assert len(arcs) > len(entries(exported))


def test_a_smaller_file_is_worse_and_does_not_depend_on_threads_or_memory(ensemble, exported):
    ensemble.export("small.arpa", ngrams=600)
    with use_threads(1):
        ensemble.export("again.arpa", ngrams=600, memory="1K")
    assert len(entries("small.arpa")) == 600
    assert Path("small.arpa").read_bytes() == Path("again.arpa").read_bytes()
    assert perplexity(exported) < perplexity("small.arpa") < perplexity(wordclust.train(TRAIN, order=1))


def test_the_seed_decides_the_file(ensemble):
    first, again, other = (Path(ensemble.export("a.arpa", ngrams=400, seed=seed)[0]).read_bytes() for seed in (1, 1, 2))
    assert first == again != other


def test_a_plain_model_is_pruned_or_else_exact():
    plain = wordclust.train(TRAIN, order=3)
    for name, size in (("whole", None), ("roomy", 10**6), ("pruned", 1500), ("words", len(plain.words) + 1)):
        plain.export(name, ngrams=size)
    assert Path("roomy").read_bytes() == Path("whole").read_bytes()
    assert entries("words") < entries("pruned") < entries("whole")
    assert 1400 < len(entries("pruned")) <= 1500
    assert perplexity("pruned") < 1.1 * perplexity(plain) < perplexity("words")
    with pytest.raises(wordclust.InputError, match=f"{len(plain.words) + 1} or more"):
        plain.export("none", ngrams=10)


def test_ngrams_that_the_sample_misses_are_kept_from_the_text_and_from_backgrounds(news):
    """As with a large corpus, whose sample is smaller than the text."""
    general = wordclust.train(news[1000:2000], order=3)
    adapted = wordclust.train(news[:1000], news[2000:2500], order=3, background=general)
    for model, loss in ((adapted, 1.05), (general, 1.03)):
        model.export("seen.arpa", ngrams=None if model is adapted else 30_000)
        exported, whole = (wordclust.evaluate(each, news[2500:]).perplexity for each in ("seen.arpa", model))
        assert exported < loss * whole
    adapted.export("roomy.arpa", ngrams=10**6), general.export("general.arpa")
    assert entries("general.arpa") < entries("roomy.arpa")


def test_the_command_reports_what_it_did(cli, files):
    cli("train train.txt --valid valid.txt --cache --ensemble -o model")
    said = cli("export model --ngrams 500 --valid test.txt -o model.arpa").err
    assert "cache is left out" in said
    expected = [f"{cli.json(f'eval {name} test.txt')['perplexity']:.2f}" for name in ("model", "model.arpa")]
    assert list(re.search(r"perplexity (\S+) before and (\S+) after", said).groups()) == expected
    assert "only the words part" in cli("export model --part words -o model.arpa").err
