import gzip
import itertools
import math
import re
import unicodedata
from pathlib import Path

import pytest

import wordclust
from tests.samples import grammar_text, odd_text

TRAIN, TEST = grammar_text(300) + odd_text(), [*grammar_text(20, seed=2), *odd_text()[:5], ["new", "c0w0"], ["c0w0"]]


def as_known(model, sentences):
    """An ARPA file gives each unknown word all of <unk>'s probability, and never guesses its class."""
    return [[word if word in model.words else "<unk>" for word in words] for words in sentences]


@pytest.mark.parametrize(
    "settings",
    [
        *({"order": order} for order in range(1, 7)),
        *({"order": 3, "smoothing": smoothing} for smoothing in ("witten-bell", "absolute", "add-k")),
        {"order": 3, "min_count": 8},
    ],
    ids=str,
)
def test_kenlm_agrees_on_a_word_model(kenlm, settings):
    model = wordclust.train(TRAIN, **settings)
    assert model.export("model.arpa") == ["model.arpa"]
    theirs = [kenlm.Model("model.arpa").score(" ".join(words)) for words in TEST]
    spelled_out = [["new" if word == "<unk>" else word for word in words] for words in TEST]
    assert theirs == pytest.approx(model.score(spelled_out), rel=1e-5)
    assert theirs == pytest.approx(wordclust.load_model("model.arpa").score(TEST), rel=1e-5)


def test_an_order_longer_than_any_sentence(kenlm):
    model = wordclust.train([["a"], ["b"]], order=5)
    model.export("model.arpa")
    assert kenlm.Model("model.arpa").score("a b") == pytest.approx(model.score("a b"))


@pytest.mark.parametrize("min_count", [1, 8])
def test_kenlm_agrees_on_a_class_model(kenlm, min_count):
    settings = {"order": 3, "min_count": min_count, "classes": wordclust.cluster(TRAIN, 9)}
    model = wordclust.train(TRAIN, class_only=True, **settings)
    assert model.export("model.arpa") == ["model.arpa", "model.classes"]
    lines = (line.split(" ") for line in Path("model.classes").read_text("utf-8").splitlines())
    classes, theirs = {word: (name, math.log10(float(p))) for name, p, word in lines}, kenlm.Model("model.arpa")
    for sentence in as_known(model, TEST):
        names, emissions = zip(*(classes.get(w, classes.get("<unk>", ("<unk>", 0))) for w in sentence), strict=True)
        assert theirs.score(" ".join(names)) + sum(emissions) == pytest.approx(model.score([sentence])[0], rel=1e-5)
    wordclust.train(TRAIN, **settings).export("part.arpa", part="classes")
    assert Path("part.arpa").read_text() == Path("model.arpa").read_text()


def test_unk_in_capitals_is_the_unknown_word_as_in_kenlm(kenlm):
    model = wordclust.train(["we met <UNK> today", "we met on monday", "they met <UNK> on friday"])
    model.export("model.arpa")
    assert model.score("we met bob today") == pytest.approx(kenlm.Model("model.arpa").score("we met bob today"))


PRUNED = """\\data\\
ngram 1=6
ngram 2=4
ngram 3=2

\\1-grams:
-1.2\t<unk>\t-0.25
-99\t<s>\t-0.5
-0.7\t</s>
-0.6\ta\t-0.3
-0.8\tb\t0.125
-1.1e+00\tcafé\t-2.5e-1

\\2-grams:
-0.2\t<s> a\t-0.1
-0.4\ta b\t-0.7
-0.9\tb </s>
-0.35\t<unk> café

\\3-grams:
-0.05\t<s> a b
-0.15\ta b café

\\end\\
"""
PROBES = ["a b", "a b café", "b a new café a", "", "café café b", "a a b b"]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: text.replace("\t", " "),
        lambda text: text.replace("\t", "  ").replace("=", "=   ").replace("\n", " \r\n"),
        lambda text: text.replace("<unk>", "<UNK>"),
        lambda text: "\ufeffwritten by a tool\n\n" + text.rstrip(),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("2=4", "2=6").replace("\\2-grams:\n", "\\2-grams:\n-1 <s> <s> -3\n-1 </s> a\n"),
    ],
)
def test_a_pruned_file_scores_as_in_kenlm_however_it_is_written(kenlm, change):
    """Its trigram `a b café` has no bigram `b café`."""
    Path("plain.arpa").write_text(PRUNED, "utf-8")
    Path("model.arpa.gz").write_bytes(gzip.compress(change(PRUNED).encode()))
    ours, theirs = wordclust.load_model("model.arpa.gz"), kenlm.Model("plain.arpa")
    assert ours.score("a b café") == pytest.approx(-0.2 - 0.05 - 0.15 - 0.25 - 0.7)
    for bos, eos in itertools.product([True, False], repeat=2):
        expected = [theirs.score(words, bos=bos, eos=eos) for words in PROBES]
        assert ours.score(PROBES, bos=bos, eos=eos) == pytest.approx(expected, abs=1e-5)
    state, steps = ours.start(), []
    for word in ("a", "b", "café"):
        log10, state = ours.advance(state, word)
        steps.append(log10)
    assert steps == pytest.approx([-0.2, -0.05, -0.15])
    assert [log10 for _, log10 in ours.score_tokens("a b café", eos=False)] == pytest.approx(steps)
    assert [token.unknown for token in ours.score_tokens(PROBES[2])] == [
        oov for *_, oov in theirs.full_scores(PROBES[2])
    ]
    ours.export("again.arpa")
    assert wordclust.load_model("again.arpa").score(PROBES) == pytest.approx(ours.score(PROBES), abs=1e-5)


def test_unk_in_capitals_keeps_its_spelling_through_a_model_file():
    Path("model.arpa").write_text(PRUNED.replace("<unk>", "<UNK>"), "utf-8")
    wordclust.load_model("model.arpa").save("model")
    wordclust.load_model("model").save("again.arpa")
    again = Path("again.arpa").read_text("utf-8")
    assert (again.count("<UNK>"), again.count("<unk>")) == (2, 0)


def test_two_spellings_of_an_accent_stay_two_words():
    """Text is read in composed form, so it gets the figures of that spelling."""
    text = PRUNED.replace("1=6", "1=7").replace("-0.7\t</s>\n", "-0.7\t</s>\n-3\tcafe\u0301\n")
    Path("model.arpa").write_text(text, "utf-8")
    model = wordclust.load_model("model.arpa")
    assert sorted(model.words) == ["</s>", "<unk>", "a", "b", "cafe\u0301", "caf\xe9"]
    assert model.score("caf\xe9", bos=False, eos=False) == pytest.approx(-1.1)


def test_without_an_unknown_word_kenlms_stand_in_is_used(kenlm):
    text = re.sub(r".*<unk>.*\n|.*a b café\n", "", PRUNED).replace("=6", "=5").replace("=4", "=3").replace("=2", "=1")
    Path("model.arpa").write_text(text, "utf-8")
    model = wordclust.load_model("model.arpa")
    assert model.score("a new b") == pytest.approx(kenlm.Model("model.arpa").score("a new b"))
    assert model.record.lacks_unknown


@pytest.mark.parametrize("more", [[], [["c0w0", "<unk>", "c1w0"]] * 3])
def test_an_exported_model_has_the_perplexity_of_the_model(more):
    """Unknown words count if the text had <unk>, and otherwise do not."""
    model, test = wordclust.train(grammar_text(300) + more, order=3), [*TEST, ["c0w0", "<unk>"]]
    ours, exported = (wordclust.evaluate(one, test) for one in (model, model.export("model.arpa")[0]))
    assert exported.perplexity == pytest.approx(ours.perplexity, rel=1e-5)
    assert (exported.unknown, exported.pooled, exported.signature) == (ours.unknown, ours.pooled, ours.signature)
    assert bool(ours.pooled) == bool(more)
    assert not wordclust.load_model("model.arpa").record.lacks_unknown


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\\end\\\n", "", "truncated"),
        ("-0.9\tb </s>\n", "", "declares 4 2-grams and has 3"),
        ("b </s>", "z </s>", "line 17: .* a word that the 1-grams lack"),
        ("-0.4\ta b", "-0,4\ta b", "line 16: .* is not a log10 probability"),
        ("-0.05\t<s> a b", "0.5\t<s> a b", "line 21"),
        ("\tb\t", "\ta\t", "twice"),
        ("\\data\\", "iARPA\n\n\\data\\", "IRSTLM's iARPA format.*compile-lm"),
        ("\\data\\", "qARPA 3 256 256 256\n\n\\data\\", "IRSTLM's qARPA format"),
        ("\\data\\", "", "not a wordclust model or an ARPA file"),
    ],
)
def test_a_faulty_file_gets_a_clear_error(old, new, cause):
    Path("model.arpa").write_text(PRUNED.replace(old, new), "utf-8")
    with pytest.raises(wordclust.InputError, match=cause):
        wordclust.load_model("model.arpa")
