from dataclasses import replace

import numpy as np
import pytest

import wordclust
from tests.samples import write_sentences
from wordclust.text.held_out import hold_out, sample


def numbers(corpus):
    return [int(sentence[0]) for sentence in corpus]


@pytest.fixture(scope="module")
def numbered():
    return wordclust.read_corpus([[str(i), "x", "y"] for i in range(4000)])


def test_one_text_is_split_in_contiguous_blocks(numbered):
    train, valid, test = map(numbers, hold_out(numbered, 2, seed=0))
    assert sorted(train + valid + test) == list(range(4000))
    assert 200 <= len(test) <= 230
    assert sum(number + 1 not in test for number in test) <= 12
    assert numbers(hold_out(numbered, 2, seed=0)[2]) == test != numbers(hold_out(numbered, 2, seed=1)[2])


def test_many_documents_are_split_whole():
    for document in range(60):
        write_sentences(f"texts/{document}.txt", [[str(document), "x"]] * 9)
    parts = [numbers(part) for part in hold_out(wordclust.read_corpus("texts"), 2, seed=0)]
    assert all(part and part.count(number) == 9 for part in parts for number in part)


def test_a_part_has_its_own_vocabulary(numbered):
    train, held = hold_out(numbered, 1, seed=0)
    assert set(train.vocabulary.words) & set(held.vocabulary.words) == {"</s>", "x", "y"}


def test_samples_nest(numbered):
    assert set(numbers(sample(numbered, 0.1, 0))) < set(numbers(sample(numbered, 0.5, 0)))


def test_a_sample_has_its_share_and_follows_the_seed(numbered):
    first, again, other = (numbers(sample(numbered, 0.25, seed)) for seed in (0, 0, 1))
    assert 1000 <= len(first) <= 1020  # a block is 20 sentences
    assert first == again != other


def test_the_checksum_follows_the_tokens_alone(numbered):
    train = hold_out(numbered, 1, seed=0)[0]
    assert train.checksum() == wordclust.read_corpus(list(train)).checksum() != numbered.checksum()


def test_one_long_line_is_held_out_in_blocks():
    parts = hold_out(wordclust.read_corpus([[str(i) for i in range(20_000)]]), 2, seed=0)
    assert sorted(int(word) for part in parts for line in part for word in line) == list(range(20_000))
    assert all(1000 <= part.tokens <= 1200 for part in parts[1:])
    assert all(int(line[-1]) - int(line[0]) == len(line) - 1 for line in parts[2])


def test_documents_of_one_sentence_split_as_lines_do(numbered):
    starts = 4 * np.arange(4000)
    records = replace(numbered, spans=np.column_stack([starts, starts + 4, np.arange(4000)]))
    assert list(map(numbers, hold_out(records, 2, seed=0))) == list(map(numbers, hold_out(numbered, 2, seed=0)))
