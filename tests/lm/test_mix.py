"""`mix`: merging models, adding words to one, and cutting one down."""

from pathlib import Path

import numpy as np
import pytest

import wordclust
from tests.samples import write_sentences


@pytest.fixture
def models(news):
    """a.arpa and b.arpa, of other orders and with other words, and test.txt."""
    wordclust.train(news[0], order=3).export("a.arpa")
    wordclust.train(news[1], order=2).export("b.arpa")
    write_sentences("test.txt", news[2])
    return wordclust.load_model("a.arpa"), wordclust.load_model("b.arpa")


def perplexity(model):
    return wordclust.evaluate(model, "test.txt").perplexity


def test_each_probability_is_the_weighted_sum_of_kenlms(models, news, kenlm):
    mixed, readers = wordclust.mix(["a.arpa", "b.arpa"], [7, 3]), [kenlm.Model("a.arpa"), kenlm.Model("b.arpa")]
    for words in news[2][:40]:
        scores = np.array([list(reader.full_scores(" ".join(words))) for reader in readers])
        lacks = scores[..., 2] == 1
        expected = [0.7, 0.3] @ np.where(lacks & ~lacks.all(axis=0), 0, 10 ** scores[..., 0])
        assert [10**token.log10 for token in mixed.score_tokens([words])] == pytest.approx(expected, rel=1e-4)
    assert set(mixed.words) == {*models[0].words, *models[1].words}
    assert mixed.distribution("the company").sum() == pytest.approx(1, abs=1e-4)


def test_the_file_is_near_the_mixture_and_has_no_more_than_both(cli, models, kenlm):
    entries = cli.json("mix a.arpa b.arpa -o mixed.arpa")["entries"]
    assert entries <= sum(Path(name).read_text().count("\n") for name in ("a.arpa", "b.arpa"))
    assert kenlm.Model("mixed.arpa").order == 3
    cli("mix a.arpa b.arpa -o mixed.model")
    assert perplexity("mixed.arpa") == pytest.approx(perplexity("mixed.model"), rel=0.02)
    assert cli.json("mix a.arpa b.arpa --ngrams 9000 -o small.arpa")["entries"] <= 9000


def test_fitted_weights_beat_their_neighbours(models, caplog):
    caplog.set_level("INFO")
    fitted = wordclust.mix(models, valid="test.txt")
    first = fitted.record.mixture.weights.fixed[0]
    assert f"{first:.3g}" in caplog.text
    for other in (first - 0.05, first + 0.05):
        assert perplexity(fitted) < perplexity(wordclust.mix(models, [other, 1 - other]))


def test_words_of_a_vocabulary_take_their_share_from_the_others(models, caplog):
    new = [f"new{number}" for number in range(500)]
    more = wordclust.mix(models, [0.7, 0.3], vocab=[*models[0].words, *models[1].words, *new])
    assert more.record.mixture.weights.fixed == pytest.approx([0.05, 0.95 * 0.7, 0.95 * 0.3])
    assert more.explain("of", "new7").probability == pytest.approx(0.05 / 500)
    assert "give those that matter as add_words" in caplog.text


def test_a_new_word_is_likelier_than_a_rare_one_and_costs_the_others_little(cli, models, news):
    model = models[0]
    Path("words").write_text("\n".join([*model.words, "zorblax", "quuxly"]))
    cli("mix a.arpa --vocab words -o more.arpa")
    more, rare = wordclust.load_model("more.arpa"), model.words[-2]
    assert set(more.words) == {*model.words, "zorblax", "quuxly"}
    for context in ("", "the", "he said that"):
        assert more.explain(context, "zorblax").probability > more.explain(context, rare).probability
        assert more.distribution(context).sum() == pytest.approx(1, abs=1e-3)
    known = [words for words in news[2] if set(words) <= set(model.words)]
    before, after = (wordclust.evaluate(each, known).perplexity for each in (model, more))
    assert after == pytest.approx(before, rel=0.02)


def test_a_model_is_cut_down_to_a_vocabulary(cli, models, news, kenlm):
    model, words = models[0], models[0].words[1:1000]
    Path("words").write_text("\n".join(words))
    cli("mix a.arpa --vocab words -o fewer.arpa")
    fewer = wordclust.load_model("fewer.arpa")
    assert set(fewer.words) == {"</s>", "<unk>", *words} and kenlm.Model("fewer.arpa").order == 3
    assert fewer.distribution("of the").sum() == pytest.approx(1, abs=1e-3)
    kept = [[word for word in sentence if word in words] for sentence in news[2]]
    assert wordclust.evaluate(fewer, kept).perplexity < wordclust.evaluate(model, kept).perplexity
    assert fewer.score("qzx vbn wrt") < fewer.score("the company said") - 5


def test_weights_that_are_no_numbers_are_named(models):
    with pytest.raises(wordclust.InputError, match="2 numbers above 0"):
        wordclust.mix(["a.arpa", "b.arpa"], ["much", "little"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--weights 1", "2 numbers"),
        ("--weights 1,0", "above 0"),
        ("--weights 1,nan", "above 0"),
        ("--weights a,b", "numbers such as"),
        ("--weights 1,1 --valid test.txt", "give one of them"),
        ("--lowercase", "how to read --valid"),
        ("--vocab other", "no model has a word"),
        ("--vocab upper", "the vocabulary is in upper case, and model 1 is not"),
        ("upper.arpa", "model 3 is in upper case, and model 1 is not"),
        ("--new-share 0.1", "--add-words"),
        ("test.txt", "not a wordclust model"),
    ],
)
def test_mistakes_are_named(cli, models, options, cause):
    Path("other").write_text("der\nfirma\n")
    Path("upper").write_text("THE\nCOMPANY\nN\n$\n")
    wordclust.train(["THE COMPANY SAID N", "THE $ N"]).export("upper.arpa")
    assert cause in cli.error(f"mix a.arpa b.arpa {options} -o out.arpa")


def test_a_mixture_serves_as_a_background(models, news):
    domain, mixed = news[2][:200], wordclust.mix(models)
    adapted = wordclust.train(domain, background=mixed, ensemble=True, effort="fast")
    alone = wordclust.train(domain, vocab=adapted.words)
    assert (
        wordclust.evaluate(adapted, news[2][200:]).perplexity
        < wordclust.evaluate(alone, news[2][200:]).perplexity / 1.5
    )


def test_models_must_read_text_alike(text):
    with pytest.raises(wordclust.InputError, match="differently"):
        wordclust.mix([wordclust.train(text), wordclust.train(text, lowercase=True)])
