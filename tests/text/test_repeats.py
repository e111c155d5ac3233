import random

import numpy as np
import pytest

import wordclust
from wordclust.text.held_out import passages, stretches
from wordclust.text.held_out.repeats import find_overlap, without_repeats
from wordclust.text.held_out.split import hold_out

SHORT = [["yeah"], ["thank", "you"], ["thank", "you", "very", "much"]]


def talk(sentences, seed=0):
    """Sentences that never recur, of 2 to 16 words, among which a third are those of SHORT."""
    draw = random.Random(seed)
    return [
        draw.choice(SHORT)
        if draw.random() < 1 / 3
        else [f"w{draw.randrange(3000)}" for _ in range(draw.randint(2, 16))]
        for _ in range(sentences)
    ]


def words(sentences):
    return [word for sentence in sentences for word in sentence]


def recut(sentences, length):
    flat = words(sentences)
    return [flat[start : start + length] for start in range(0, len(flat), length)]


def shuffled(sentences):
    return random.Random(1).sample(sentences, len(sentences))


def ngrams(corpus, length):
    flat = words(corpus)
    return {tuple(flat[start : start + length]) for start in range(len(flat) - length + 1)}


def unusual(corpus):
    return [tuple(sentence) for sentence in corpus if sentence not in SHORT]


TEXT = talk(1500)
read = wordclust.read_corpus


def test_short_sentences_recur_by_nature():
    corpus = read(TEXT)
    assert without_repeats(corpus) is corpus
    assert find_overlap(corpus, read(talk(300, seed=1))).shares == [0]


@pytest.mark.parametrize("copy", [TEXT, TEXT * 3, recut(TEXT, 3), recut(TEXT, 41), recut(TEXT, 10**6), TEXT[500:900]])
def test_a_later_copy_goes_however_it_is_cut(copy):
    assert list(without_repeats(read(TEXT + copy))) == TEXT


@pytest.mark.parametrize("text", [TEXT + shuffled(TEXT), shuffled(TEXT * 2)])
def test_shuffled_copies_go_and_yeah_keeps_its_share(text):
    kept = list(without_repeats(read(text)))
    assert sorted(unusual(kept)) == sorted(unusual(TEXT))
    assert kept.count(["yeah"]) == pytest.approx(TEXT.count(["yeah"]), rel=0.15)


def test_a_copy_within_one_line_goes():
    assert list(without_repeats(read([words(TEXT * 2)]))) == [words(TEXT)]


def test_a_sample_of_the_windows_finds_long_copies(monkeypatch):
    monkeypatch.setattr(passages, "_MOST_WINDOWS", 1000)
    assert len(words(without_repeats(read(TEXT + recut(TEXT, 3))))) == pytest.approx(len(words(TEXT)), rel=0.01)


def test_chunks_do_not_matter(monkeypatch):
    monkeypatch.setattr("wordclust.text.corpus._CHUNK_TOKENS", 40)
    corpus = read(TEXT + recut(TEXT, 3))
    edges = stretches.sentence_edges(corpus)
    corpus = type(corpus)(corpus.name, corpus.settings, corpus.spool, np.c_[edges[:-1], edges[1:], 0 * edges[1:]])
    assert list(without_repeats(corpus)) == TEXT


@pytest.mark.parametrize("leak", [list, shuffled, lambda test: recut(test, 5)])
def test_an_overlap_is_measured_and_taken_out_of_either_text(leak):
    valid, fresh, leaked = talk(200, seed=1), talk(200, seed=2), talk(200, seed=3)
    overlap = find_overlap(read(TEXT[:700] + leak(leaked) + TEXT[700:]), read(valid), read(fresh + leaked))
    assert overlap.shares[0] == 0 and 0.35 < overlap.shares[1] < 0.55  # of shuffled text, "yeah" does not count
    assert overlap.is_leak
    assert unusual(overlap.training_without()) == unusual(TEXT)
    assert list(map(unusual, overlap.held_out_without())) == [unusual(valid), unusual(fresh)]


@pytest.mark.parametrize(
    "text",
    [
        shuffled(TEXT * 3),
        [[*sentence, *TEXT[0], *TEXT[3], *TEXT[4]] if i % 150 == 0 else sentence for i, sentence in enumerate(TEXT)],
        [words(TEXT + TEXT[:40])],
    ],
    ids=["copies", "a rare formula", "one line"],
)
def test_a_split_shares_no_passage(text):
    for seed in range(8):
        train, *held = hold_out(read(text), 2, seed)
        for part in held:
            assert part.tokens > 250
            assert not ngrams(part, 18) & ngrams(train, 18)
            assert not {sentence for sentence in unusual(part) if len(sentence) > 5} & set(unusual(train))


@pytest.mark.parametrize("seed", range(20))
def test_removing_stretches_leaves_the_other_words_in_whole_sentences(seed):
    corpus, draw = read(talk(12, seed)), np.random.default_rng(seed)
    tokens = words([*sentence, None] for sentence in corpus)
    places = np.flatnonzero([token is not None for token in tokens])
    firsts, lasts = np.sort(draw.choice(places, 8, replace=False)).reshape(-1, 2).T
    gone = {place for first, last in zip(firsts, lasts, strict=True) for place in range(first, last + 1)}
    left = list(stretches.remove(corpus, stretches.merged(firsts, lasts + 1), stretches.sentence_edges(corpus)))
    assert words(left) == [token for place, token in enumerate(tokens) if token and place not in gone]
