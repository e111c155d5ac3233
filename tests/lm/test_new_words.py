"""`mix --add-words`."""

import math
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import wordclust
from tests.samples import write_sentences

# Each context sums to 1: after "to", 0.5 + 0.2 is listed, and 0.3 / (1 - 0.1 - 0.1) is the back-off weight.
WORKED = {
    "<s>": (1e-99, 1),
    "</s>": (0.4, 1),
    "to": (0.3, 0.375),
    "boston": (0.1, 0.2 / 0.6),
    "denver": (0.1, 1),
    "<unk>": (0.1, 1),
}
WORKED_BIGRAMS = {"to boston": 0.5, "to denver": 0.2, "boston </s>": 0.8}


@pytest.fixture
def worked():
    unigrams = "".join(f"{math.log10(p)}\t{word}\t{math.log10(weight)}\n" for word, (p, weight) in WORKED.items())
    bigrams = "".join(f"{math.log10(p)}\t{words}\n" for words, p in WORKED_BIGRAMS.items())
    header = "\\data\\\nngram 1=6\nngram 2=3\n"
    Path("a.arpa").write_text(f"{header}\n\\1-grams:\n{unigrams}\n\\2-grams:\n{bigrams}\n\\end\\\n")
    return "a.arpa"


@pytest.fixture(scope="module")
def model(news):
    return wordclust.train(news[0], order=4)


def probability(model, context, word):
    return model.explain(context, word).probability


def test_a_worked_example(worked):
    taught = wordclust.mix(worked, add_words={"spokane": ["boston", "denver"]}, new_share=0.5)
    assert probability(taught, "to", "spokane") == pytest.approx(0.35 / 1.35, rel=1e-5)
    assert probability(taught, "to", "boston") == pytest.approx(0.5 / 1.35, rel=1e-5)
    assert probability(taught, "denver", "spokane") == pytest.approx(0.1 / 1.1, rel=1e-5)
    # After it, the end has the mean of 0.8 and 0.4, and it itself that of 0.1 / 3 and 0.1.
    assert probability(taught, "spokane", "</s>") == pytest.approx(0.6 / (1 + 0.2 / 3), rel=1e-5)


def test_a_file_with_no_unknown_word_and_with_gaps():
    """SRILM's pruning leaves "go to boston" where "to boston" is gone."""
    Path("a.arpa").write_text(
        "\\data\\\nngram 1=5\nngram 2=1\nngram 3=1\n\n\\1-grams:\n-99 <s>\n-0.60206 </s>\n-0.60206 go -0.176091\n"
        "-0.60206 to\n-0.60206 boston\n\n\\2-grams:\n-0.30103 go to -0.176091\n\n"
        "\\3-grams:\n-0.30103 go to boston\n\n\\end\\\n"
    )
    taught = wordclust.mix("a.arpa", add_words={"reno": "boston"}, new_share=0.5)
    assert probability(taught, "go to", "reno") == pytest.approx(0.5 / 1.5, rel=1e-4)
    assert probability(taught, "to", "reno") == pytest.approx(0.25 / 1.25, rel=1e-4)
    for context in ("go", "go to", "to reno"):
        assert taught.distribution(context).sum() == pytest.approx(1, abs=1e-4)


def test_a_word_with_one_example_is_its_twin(model, news):
    taught = wordclust.mix(model, add_words={"zorblax": "company"})
    for words in [words for words in news[0] if words.count("company") == 1][:20]:
        twin = ["zorblax" if word == "company" else word for word in words]
        assert taught.score([twin]) == pytest.approx(taught.score([words]), abs=0.02)


@pytest.mark.parametrize(("order", "ngrams"), [(1, None), (2, None), (4, None), (4, 3000)])
def test_every_context_sums_to_one_in_kenlm(cli, news, kenlm, order, ngrams):
    """New words, with examples that follow each other; one that is topped up; and two with no examples."""
    wordclust.train(news[0][:200], order=order).export("a.arpa", ngrams=ngrams)
    Path("add").write_text("zed\tthe,a\nzip\tcompany, market\nzap\tsaid\nstock\tcompany\nzorbing\n12\n")
    cli("mix a.arpa --add-words add --new-share 0.2 -o b.arpa")
    reader, words = kenlm.Model("b.arpa"), wordclust.load_model("b.arpa").words
    assert {"zed", "zip", "zap", "zorbing", "12"} < set(words)
    for context in ("", "of", "of the", "of zed", "zed zip", "the zip said", "the stock", "zorbing", "12", "qq"):
        before = reader.score(context, eos=False)
        total = sum(10 ** (reader.score(f"{context} {word}", eos=False) - before) for word in words)
        assert total == pytest.approx(1, abs=2e-4), context


def test_a_hundred_words_cost_other_text_under_one_percent(model, news):
    known = [words for words in news[2] if set(words) <= set(model.words)] + news[1]
    taught = wordclust.mix(model, add_words={f"new{i}": ["company", "market", "the"][i % 3] for i in range(100)})
    before, after = (wordclust.evaluate(each, known).perplexity for each in (model, taught))
    assert 1.002 < after / before < 1.01
    assert probability(taught, "of the", "new0") > 10 * probability(taught, "he said it", "new0")


def test_one_new_word_can_follow_another():
    cities = ["boston", "denver", "dallas", "austin"]
    text = [f"fly from {a} to {b} today" for a in cities for b in cities] * 9 + ["go to sleep", "i want to fly"]
    taught = wordclust.mix(wordclust.train(text, order=3), add_words={"reno": cities, "waco": cities})
    after_new, after_old = (probability(taught, f"fly from {city} to", "waco") for city in ("reno", "boston"))
    assert after_new > after_old / 3


def test_a_known_word_is_topped_up_and_never_lowered(model):
    rare = model.words[-2]
    taught = wordclust.mix(model, add_words={rare: "company", "the": "company"})
    assert taught.words == model.words
    assert wordclust.mix(model, add_words=["the"]).score("of the year") == pytest.approx(model.score("of the year"))
    assert probability(taught, "of the", rare) == pytest.approx(probability(taught, "of the", "company"), rel=0.1)
    assert probability(taught, "of", "the") == pytest.approx(probability(model, "of", "the"), rel=0.01)


def test_a_word_with_no_examples_goes_by_its_ending_or_is_average(model):
    taught = wordclust.mix(model, add_words=["zorbing", "zorbed", "qqq"])
    sentences = [f"it {verb} {word} the" for word in ("zorbing", "zorbed") for verb in ("is", "has")]
    is_ing, has_ing, is_ed, has_ed = taught.score(sentences, eos=False)
    assert is_ing - has_ing > is_ed - has_ed + 0.1
    assert 10 ** taught.score("qqq", bos=False, eos=False) == pytest.approx(min(1 / len(model.words), 0.008), rel=0.02)


def test_it_goes_with_a_mixture_a_vocabulary_and_a_size(cli, model, news):
    model.export("a.arpa")
    wordclust.train(news[1]).save("b.model")
    write_sentences("words", [[word] for word in [*model.words[:900], "zorblax"] if word != "company"])
    Path("add").write_text("zorblax\tcompany\n")
    assert cli.json("mix a.arpa b.model --add-words add --vocab words --ngrams 4000 -o c.arpa")["entries"] <= 4000
    taught = wordclust.load_model("c.arpa")
    assert "company" not in taught.words and probability(taught, "the", "zorblax") > 0.01


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffzürich\tboston,denver\r\n\r\n",
        'Word\tLike\n"zürich" \t"boston, denver"',
        '\n"word"\t"like"\t"like 2"\n"zürich"\t"boston,denver"',
        "zürich\tboston\tdenver\t\n",
        "zürich\tboston\nzürich\tdenver,mars\n",
    ],
)
def test_a_file_as_people_save_it(worked, text):
    Path("add").write_text(text, "utf-8", newline="")
    expected = wordclust.mix(worked, add_words={"zürich": "boston,denver"})
    assert np.array_equal(wordclust.mix(worked, add_words="add").distribution("to"), expected.distribution("to"))


def test_a_spreadsheet_doubles_a_quote_within_a_word(worked):
    Path("add").write_text('"tsa""hal"\tboston\n')
    assert 'tsa"hal' in wordclust.mix(worked, add_words="add").words


@pytest.mark.parametrize(("listed", "added"), [("waco", "Waco"), ("Waco", "waco")])
def test_the_vocabulary_may_spell_a_new_word_another_way(listed, added):
    model, vocab = wordclust.train(["fly to reno now", "go home"], lowercase=True), ["fly", "to", "reno", "now", listed]
    for name, word in (("a.arpa", listed), ("b.arpa", added)):
        wordclust.mix(model, vocab=vocab, add_words={word: "reno"}).export(name)
    assert Path("b.arpa").read_text() == Path("a.arpa").read_text()
    assert f"\t{listed} now\n" in Path("b.arpa").read_text()


def test_a_model_with_new_words_still_says_how_a_mixture_reads(worked):
    taught = wordclust.mix(wordclust.train(["to boston", "to denver"], lowercase=True), add_words=["reno"])
    mixed = wordclust.mix([worked, taught])
    assert mixed.score("To Reno") == mixed.score("to reno")


def test_a_new_word_keeps_its_spelling(cli, worked):
    word = unicodedata.normalize("NFD", "Zürich")
    Path("add").write_text(f"{word}\tboston\n", "utf-8")
    assert "model is in lower case" in cli(f"mix {worked} --add-words add -o b.arpa").err
    assert f"\tto {word}\n" in Path("b.arpa").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("spokane boston", "line 1: 'spokane boston' is not one word"),
        ("reno\nspokane,boston", "line 2: 'spokane,boston' has a comma"),
        ("boston,denver\tspokane", "line 1: 'boston,denver' has a comma"),
        ("spokane\tBoston", "said to be like ('Boston')"),
        ("</s>\tboston", "no word to add"),
        ("<Unk>\tboston", "no word to add"),
        ("\n", "lists no words"),
    ],
)
def test_mistakes_are_named(cli, worked, text, cause):
    Path("add").write_text(text)
    assert cause in cli.error(f"mix {worked} --add-words add -o b.arpa")
