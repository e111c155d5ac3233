"""A word n-gram alone, scored from the bytes of its sentences in one call of a kernel.

Most of a small call's time would be the Python around it. So one kernel splits, hashes and scores, it gets the table as
the address of a header, and it is called through its compiled entry point. In a word n-gram, the slot that holds a
word's entry also holds the next word's back-off weight, so each n-gram is looked up once.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from wordclust.lm.backoff.index import SLOT
from wordclust.lm.backoff.layout import LEVEL, Layout
from wordclust.lm.query import NOTHING
from wordclust.runtime.hashing import NUMBERED, SEED, KeyTable, fetch_slot, find_slot, hash_step
from wordclust.runtime.jit import array_at, entry_point, inlined, inner_kernel, kernel, records_at
from wordclust.runtime.scanning import PADDING, TEXT_SPACES, read_word
from wordclust.text.batch import BOUNDARY, UNKNOWN, UPPER_UNKNOWN, with_plain_spaces

_SEPARATOR = "\0"  # between sentences
_ENDING = _SEPARATOR.encode() + PADDING
_PADDING = len(PADDING)
_SPACES = TEXT_SPACES | 1 << ord(_SEPARATOR)
_NEWLINE = 1 << ord("\n")
_GROUP = 200  # tokens that are looked up side by side, so that none waits for memory alone
_SMALLEST = 1e-150  # a product of probabilities that is still far from rounding to 0

_COUNTS = ("word_slots", "slot_count", "depth", "interpolated", "unknown")
_HEADER = np.dtype(
    [*((name, np.int64) for name in ("words", "slots", "levels", "unigrams", *_COUNTS)), ("log10_share", np.float64)]
)
# `going` lists the tokens whose n-gram may be longer still. A `score` is in the table's form: a probability, or log10.
_TOKEN = np.dtype(
    [("key", np.uint64), ("score", np.float64), ("id", np.int32), ("kind", np.int32), ("going", np.int64)]
)
_START, _WORD, _UNKNOWN_WORD, _END = range(4)


class SentenceScorer:
    """For a `layout` of one word n-gram, with the `slots` of its index. Every score is a log10 probability."""

    def __init__(self, layout: Layout, slots: np.ndarray, outcomes: list[str], log10_share: float) -> None:
        """A word that is not among the `outcomes` gets that share of `<unk>`'s probability."""
        table, unknown = layout.ngrams[0].table, outcomes.index(UNKNOWN)
        names, keys = [*outcomes, UPPER_UNKNOWN], np.empty(len(outcomes) + 1, np.uint64)
        _hash_lines("\n".join([*names, ""]).encode(errors="replace") + PADDING, keys)
        words = KeyTable(len(keys))
        words.add(keys, np.append(np.arange(len(outcomes)), unknown))
        # A row for NOTHING and then for each word: its unigram, and its back-off weight as a context.
        unigrams = np.full((len(outcomes) + 1, 2), float(table.interpolated))
        unigrams[1:, 0] = table.unigrams if table.interpolated else np.log10(table.unigrams)
        for level in table.levels[:1]:
            unigrams[level.symbols + 1, 1] = level.backoffs
        arrays = (words.slots, slots, layout.levels, unigrams)
        counts = (len(words.slots), len(slots), len(table.levels), table.interpolated, unknown)
        header = np.array([(*(array.ctypes.data for array in arrays), *counts, log10_share)], _HEADER)
        self._alive, self._header = (header, arrays), header.ctypes.data
        self._score_text = entry_point(_score_text, 0, b"", True, True, 0)

    def sentence(self, split: Callable[[str], list[str]], splits_at_spaces: bool) -> Callable[[str, bool, bool], float]:
        """A function of a sentence, `bos` and `eos`. The tokenizer's `split` is called only where it has work to do."""

        def score(text: str, bos: bool, eos: bool) -> Any:
            if not splits_at_spaces or _SEPARATOR in text or (">" in text and "s>" in text):
                text = " ".join(split(text))
            elif not text.isascii():
                text = with_plain_spaces(text)
            return self._score_text(self._header, text.encode("utf-8", "replace") + _ENDING, bos, eos, 0)

        return score

    def sentences(self, strings: Sequence[Any], bos: bool, eos: bool) -> np.ndarray | None:
        """Of strings that only need splitting at white space, or None if they are anything else."""
        try:
            text = with_plain_spaces(_SEPARATOR.join(strings))
        except TypeError:
            return None
        data, totals = text.encode("utf-8", "replace") + _ENDING, np.empty(len(strings))
        separators = len(data) - np.count_nonzero(np.frombuffer(data, np.uint8))
        if separators != len(strings) or (">" in text and "s>" in text):
            return None
        self._score_text(self._header, data, bos, eos, totals.ctypes.data)
        return totals

    def last_word(self) -> Callable[[bytes], float]:
        """A function that scores the last of some int32 ids, after the others."""
        score: Any = partial(entry_point(_score_last, 0, b""), self._header)
        score.alive = self._alive  # what the header points to
        return score  # type: ignore[no-any-return]


@inner_kernel
def _hash_lines(text: Any, keys: np.ndarray) -> None:
    end = -1
    for line in range(len(keys)):
        keys[line], end = read_word(text, end + 1, _NEWLINE)


@kernel
def _score_text(address: int, text: np.ndarray, bos: bool, eos: bool, totals: int) -> float:
    """Returns the last sentence's score. If `totals` is an address, each sentence's goes there."""
    header = records_at(address, _HEADER, 1)[0]
    words = records_at(header.words, NUMBERED, header.word_slots)
    tokens = np.empty(min(2 * len(text), len(text) // 2 + _GROUP + 2), _TOKEN)
    position, sentence, total = 0, 0, 0.0
    while position < len(text) - _PADDING:
        size, position = _read_sentences(text, position, words, tokens)
        # Keys become ids, now that their slots have been fetched.
        for i in range(size):
            token = tokens[i]
            if token.kind == _WORD:
                slot = words[find_slot(words, token.key)]
                token.id, token.kind = (slot.number, _WORD) if slot.key else (header.unknown, _UNKNOWN_WORD)
            else:
                token.id = NOTHING if token.kind == _START and not bos else BOUNDARY
        _score_tokens(header, tokens, size)
        # Probabilities are multiplied, since a log for each would take longer than finding it.
        product = 1.0
        for i in range(size):
            token = tokens[i]
            if token.kind == _START:
                total, product = 0.0, 1.0
            elif eos or token.kind != _END:
                total += header.log10_share if token.kind == _UNKNOWN_WORD else 0.0
                total += 0.0 if header.interpolated else token.score
                product *= token.score if header.interpolated else 1.0
            if token.kind == _END or product < _SMALLEST:
                total, product = total + np.log10(product), 1.0
            if token.kind == _END and totals:
                array_at(totals, np.float64)[sentence] = total
                sentence += 1
    return total


@kernel
def _score_last(address: int, ids: np.ndarray) -> float:
    header, size = records_at(address, _HEADER, 1)[0], len(ids) // 4 + 1
    tokens = np.empty(size + 1, _TOKEN)
    tokens[0].id, tokens[0].kind = NOTHING, _START
    for i in range(1, size):
        word = ids[4 * i - 4] | ids[4 * i - 3] << 8 | ids[4 * i - 2] << 16 | ids[4 * i - 1] << 24
        tokens[i].id, tokens[i].kind = word, _WORD
    _score_tokens(header, tokens, size)
    return np.log10(tokens[size - 1].score) if header.interpolated else tokens[size - 1].score  # type: ignore[no-any-return]


@inlined
def _read_sentences(text: np.ndarray, position: int, words: np.ndarray, tokens: np.ndarray) -> tuple[int, int]:
    """Fill in the kinds and keys of a group of whole sentences. Returns how many, and where the next starts."""
    size = 0
    while size < _GROUP and position < len(text) - _PADDING:
        tokens[size].kind = _START
        size += 1
        while True:
            key, end = read_word(text, position, _SPACES)
            fetch_slot(words, key)
            tokens[np.uint64(size)].key, tokens[np.uint64(size)].kind = key, _WORD
            size += end > position
            position = end + 1
            if not text[np.uint64(end)]:
                break
        tokens[size].kind = _END
        size += 1
    return size, position


@inner_kernel
def _score_tokens(header: Any, tokens: np.ndarray, size: int) -> None:
    """Fill in the scores, from the unigram up.

    Each length is looked up from the last token to the first. So a token has its entry of that length, if there is
    one, before the token in front of it hands on the back-off weight for the next length.
    """
    slots, levels = records_at(header.slots, SLOT, header.slot_count), records_at(header.levels, LEVEL, header.depth)
    unigrams, interpolated, count = array_at(header.unigrams, np.float64), header.interpolated, 0
    region = longer = slots[levels[0].entry_slots : levels[0].end_of_slots] if header.depth else slots
    for i in range(size - 1, 0, -1):
        token, before = tokens[np.uint64(i)], tokens[np.uint64(i - 1)].id
        unigram, backoff = unigrams[2 * token.id + 2], unigrams[2 * before + 3]
        token.score = unigram * backoff if interpolated else unigram + backoff
        token.key = hash_step(hash_step(SEED, token.id), before)
        fetch_slot(region, token.key)
        tokens[np.uint64(count)].going = i
        count += token.kind != _START
    for length in range(1, header.depth + 1):
        region, still = longer, 0
        if length < header.depth:
            longer = slots[levels[length].entry_slots : levels[length].end_of_slots]
        for k in range(count):
            i = tokens[k].going
            token = tokens[np.uint64(i)]
            slot = region[find_slot(region, token.key)]
            if not slot.key:
                continue
            if not np.isnan(slot.value):
                token.score = token.score + slot.value if interpolated else slot.value
            if length == header.depth:
                continue
            if not np.isnan(slot.backoff) and i + 1 < size:
                after = tokens[np.uint64(i + 1)]
                after.score = after.score * slot.backoff if interpolated else after.score + slot.backoff
                # A pruned file may list an n-gram without its shorter one, so the next token goes on regardless.
                if not interpolated and not (still and tokens[still - 1].going == i + 1):
                    still = _extend(tokens, i + 1, length, longer, still)
            if tokens[np.uint64(i - length)].id > BOUNDARY:
                still = _extend(tokens, i, length, longer, still)
        count = still


@inlined
def _extend(tokens: np.ndarray, i: int, length: int, slots: np.ndarray, going: int) -> int:
    """Add one more word of history to token i's key, and list it as going on. Returns how many are listed."""
    token = tokens[np.uint64(i)]
    token.key = hash_step(token.key, tokens[np.uint64(i - length - 1)].id)
    fetch_slot(slots, token.key)
    tokens[np.uint64(going)].going = i
    return going + 1
