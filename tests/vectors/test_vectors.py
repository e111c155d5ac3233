import numpy as np
import pytest
from gensim.models import KeyedVectors

import wordclust
from tests.samples import ODD_WORDS, odd_text


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        # In "a b" and "a a b", a has <s> <s> a before it and b a b after it. Columns are the boundary, a and b.
        ({"weighting": "raw"}, [2, 1, 0, 0, 1, 2]),
        ({"weighting": "raw", "contexts": "bag"}, [2, 2, 2]),
        ({"weighting": "raw", "window": 2}, [2, 1, 0, 0, 1, 2, 1, 0, 0, 2, 0, 1]),
        ({"weighting": "sqrt"}, np.sqrt([2 / 6, 1 / 6, 0, 0, 1 / 6, 2 / 6])),
        ({"weighting": "ppmi"}, np.log([10 / 6, 1, 1, 1, 10 / 6, 10 / 6])),
    ],
)
def test_worked_contexts(settings, expected):
    np.testing.assert_allclose(
        wordclust.word_vectors(["a b", "a a b"], pca=False, **settings)["a"], expected, rtol=1e-6
    )


def test_neighbours_share_a_class(text):
    assert all(word.startswith("c2") for word, _ in wordclust.word_vectors(text, dims=6).similar("c2w0", 3))


@pytest.mark.parametrize("name", ["words.vec", "words.bin", "words.vec.gz"])
def test_gensim_and_we_read_each_other(name):
    ours, binary = wordclust.word_vectors(odd_text(), dims=5), name.endswith("bin")
    ours.save(name)
    theirs = KeyedVectors.load_word2vec_format(name, binary=binary)
    assert sorted(theirs.index_to_key) == sorted(ODD_WORDS)
    np.testing.assert_allclose(theirs.vectors, ours.matrix, atol=1e-6)
    theirs.save_word2vec_format("theirs", binary=binary)
    found, expected = wordclust.read_vectors("theirs").similar("nan", 4), theirs.most_similar("nan", topn=4)
    assert dict(found) == pytest.approx(dict(expected), abs=1e-5)


def test_similar_suggests_a_word(cli, files):
    cli("vectors train.txt --variance 0.8 -o words.vec")
    assert len(cli.json("similar words.vec c1w1 --top 3")) == 3
    assert "did you mean" in cli.error("similar words.vec c1w1x")
