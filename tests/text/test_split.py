import pytest

import wordclust
from tests.samples import write_sentences
from wordclust.text.split import hold_out, sample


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


def test_the_checksum_follows_the_tokens_alone(numbered):
    train = hold_out(numbered, 1, seed=0)[0]
    assert train.checksum() == wordclust.read_corpus(list(train)).checksum() != numbered.checksum()
