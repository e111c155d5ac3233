import tracemalloc
from collections import Counter
from pathlib import Path

import pytest

import wordclust
from tests.samples import grammar_text, write_sentences
from wordclust import InputError
from wordclust.counts.sources import as_counts


def as_dict(counts, distance=1):
    words, pairs = counts.vocabulary.words, counts.pairs[distance - 1].tocoo()
    return {(words[v], words[w]): n for v, w, n in zip(pairs.row, pairs.col, pairs.data, strict=True)}


@pytest.mark.parametrize("distance", [1, 2, 3])
@pytest.mark.parametrize("read_first", [False, True])
def test_pairs_agree_with_a_counter(text, distance, read_first):
    padded = [["</s>", *sentence, "</s>"] for sentence in text]
    expected = Counter(pair for words in padded for pair in zip(words, words[distance:], strict=False))
    source = wordclust.read_corpus(text) if read_first else text
    assert as_dict(wordclust.count(source, window=3), distance) == expected


@pytest.mark.parametrize("cutoff", ["", "--min-count 20"])
def test_count_files_add_up_and_stand_for_the_text(cli, files, cutoff):
    cli("count train.txt --window 2 -o a.counts")
    cli("count test.txt --window 2 -o b.counts")
    cli("count a.counts b.counts -o both.counts")
    for command in ("cluster -k 6", "vectors --window 2 --dims 4"):
        expected = cli(f"{command} {cutoff} train.txt test.txt").out
        assert (
            cli(f"{command} {cutoff} both.counts").out == cli(f"{command} {cutoff} b.counts a.counts").out == expected
        )


def test_counts_that_do_not_fit_together(cli, files):
    cli("count train.txt -o a.counts")
    cli("count test.txt --lowercase -o b.counts")
    assert "same way" in cli.error("cluster a.counts b.counts")
    assert "--window 2" in cli.error("vectors a.counts --window 2")
    assert "a.counts" in cli.error("cluster train.txt a.counts")


def test_counts_pass_two_to_the_31(text):
    counts = once = wordclust.count(text)
    for _ in range(26):
        counts = wordclust.count([counts, counts])
    assert as_dict(counts) == {pair: n * 2**26 for pair, n in as_dict(once).items()}
    assert counts.bigrams.max() > 2**31
    assert wordclust.cluster(counts, 6).ami == pytest.approx(wordclust.cluster(once, 6).ami)


@pytest.mark.parametrize("read_first", [False, True])
def test_memory_does_not_follow_the_tokens(read_first):
    piece = write_sentences("piece.txt", grammar_text(2000)).read_bytes()

    def peak(repeats):
        Path("text.txt").write_bytes(piece * repeats)
        tracemalloc.start()
        wordclust.count(wordclust.read_corpus("text.txt", threads=1) if read_first else "text.txt", threads=1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(1500) < 1.3 * peak(400)


def test_text_cannot_be_retokenized_from_counts(text):
    with pytest.raises(InputError, match="lowercase"):
        as_counts(wordclust.count(text), {"lowercase": True})
