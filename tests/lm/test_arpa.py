import math
from pathlib import Path

import pytest

import wordclust
from tests.samples import grammar_text, odd_text

TRAIN, TEST = grammar_text(300) + odd_text(), [*grammar_text(20, seed=2), *odd_text()[:5], ["new", "c0w0"], ["c0w0"]]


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
    theirs = kenlm.Model("model.arpa")
    assert [theirs.score(" ".join(words)) for words in TEST] == pytest.approx(model.score(TEST), rel=1e-5)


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
    for sentence in TEST:
        names, emissions = zip(*(classes.get(w, classes.get("<unk>", ("<unk>", 0))) for w in sentence), strict=True)
        assert theirs.score(" ".join(names)) + sum(emissions) == pytest.approx(model.score([sentence])[0], rel=1e-5)
    wordclust.train(TRAIN, **settings).export("part.arpa", part="classes")
    assert Path("part.arpa").read_text() == Path("model.arpa").read_text()


@pytest.mark.parametrize("options", ["--classes classes.tsv", "--cache", "--ensemble"])
def test_a_mixture_is_never_written_as_something_else(cli, files, options):
    cli("cluster train.txt -o classes.tsv")
    cli(f"train train.txt {options} -o model")
    assert "--part words" in cli.error("export model -o model.arpa")
    assert "only the words part" in cli("export model --part words -o model.arpa").err
