from pathlib import Path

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


def test_rarer_contexts_count_as_one():
    """Columns are the boundary, a, b, and then c and d together; first on the left, and then on the right."""
    vectors = wordclust.word_vectors(["a b", "a b", "a c", "a d", "b a"], pca=False, weighting="raw", context_words=2)
    assert vectors["a"].tolist() == [4, 0, 1, 0, 1, 0, 2, 2]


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


def read(content):
    Path("vectors").write_bytes(content.encode())
    return wordclust.read_vectors("vectors")


def test_glove_has_no_header():
    assert read("red 1 0\npink 0.9 0.1\ndog 0 1\n").similar("red", 1) == [("pink", pytest.approx(0.9 / 0.82**0.5))]


def test_words_as_other_tools_write_them():
    vectors = read("5 2\r\nred 1 0 \r\n\xa0 0.5 0.5\r\n. . . 0 1\r\ncafe\u0301\t2\t3\r\n\r\ncaf\xe9 4 5")
    assert vectors.words == ["red", "\xa0", ". . .", "caf\xe9"]
    assert vectors["caf\xe9"].tolist() == [2, 3]


def test_numbers_are_read_as_python_reads_them():
    values = np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-40, 10, 0.25)
    numbers = [form % x for x in values for form in ("%.17g", "%.6g", "%+.3E", "%f")] + ["1.", ".5", "-0"]
    found = read(f"a {' '.join(numbers)}\nb {' '.join(numbers)}\n")["b"]
    np.testing.assert_allclose(found, np.array(list(map(float, numbers)), np.float32), rtol=2e-7, atol=1e-44)


@pytest.mark.parametrize(
    "line", ["b 1", "b 1 x", "b 1 nan", "b 1 1e", "b 1 1e99", "b 1 2 3", "1 2", "b 1,5 2", "b - 2"]
)
def test_broken_lines(line):
    with pytest.raises(wordclust.InputError, match="not a whole"):
        read(f"a 1 2\n{line}\nc 3 4\n")


@pytest.mark.parametrize("form", ["text", "glove", "binary", "binary with line ends"])
def test_one_odd_word_does_not_refuse_a_file(form, caplog):
    words = [b"new york", b"gate", b" ", b"route 66", b"los abc", "gâté".encode()[:-1], b"pilot", b"a", b"b"]
    matrix = np.random.default_rng(0).normal(size=(len(words), 8)).astype("<f4")
    rows = [row.tobytes() if "binary" in form else " ".join(map(str, row)).encode() for row in matrix]
    lines = [b"%s %s%s" % (*pair, b"" if form == "binary" else b"\n") for pair in zip(words, rows, strict=True)]
    Path("vectors").write_bytes(b"".join(lines if form == "glove" else [b"9 8\n", *lines]))
    vectors = wordclust.read_vectors("vectors")
    assert vectors.words == ["new york", "gate", "route 66", "los abc", "gât\ufffd", "pilot", "a", "b"]
    np.testing.assert_allclose(vectors.matrix, np.delete(matrix, 2, axis=0), rtol=1e-6)
    assert "blank word" in caplog.text and "not whole UTF-8" in caplog.text


def test_a_fasttext_model_is_told_from_vectors():
    Path("cc.bin").write_bytes(np.array([793712314, 12, 300, 5], "<i4").tobytes())
    with pytest.raises(wordclust.InputError, match=r"fastText model.* \.vec"):
        wordclust.read_vectors("cc.bin")


def test_text_files_have_six_significant_digits_at_any_size():
    values = np.random.default_rng(0).normal(size=(26, 50)) * 10.0 ** np.arange(-12, 14)[:, None]
    values[0, 0] = 0
    vectors = wordclust.WordVectors([f"w{row}" for row in range(26)], values.astype(np.float32))
    vectors.save("sizes.vec")
    written = [list(map(float, line.split()[1:])) for line in Path("sizes.vec").read_text().splitlines()[1:]]
    np.testing.assert_allclose(written, [[float(f"{x:.6g}") for x in row] for row in vectors.matrix], rtol=1e-12)
