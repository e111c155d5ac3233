"""Raw prose to sentences and words, with NLTK's Punkt and regexp tokenizers and no downloaded data.

Both run once per distinct whitespace-separated string of a batch rather than once per token, and array operations
spread their answers over the text.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from nltk.tokenize import RegexpTokenizer
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

from wordclust.runtime.parallel import blocks
from wordclust.text.batch import BOUNDARY, END, Batch
from wordclust.text.lexicon import split_whitespace

# Only those that are rarely words of their own, in English, French, German, Spanish or Italian.
_ABBREVIATIONS = (
    "mr|mrs|ms|messrs|dr|prof|st|jr|sr|sra|srta|rev|gov|capt|lt|sgt|mt|ft|inc|corp|ltd|co|bros|dept|vs|cf|viz|pp|"
    "feb|apr|aug|sept|oct|nov|dec|mme|mlle|mgr|hr|nr|bzw|vgl|dott"
)
_CLITIC = r"(?i:n't|'(?:s|re|ve|ll|d|m))(?![^\W_])"
_LETTERS = rf"(?:(?!{_CLITIC})[^\W_])+"
_TOKENS = RegexpTokenizer(
    "|".join(
        [
            r"\n|<unk>|</?s>",
            r"https?://\S*[\w/]",
            rf"(?i:{_ABBREVIATIONS})\.(?!\w)|(?:\p{{L}}\.){{2,}}|(?!I)\p{{Lu}}\.(?![\w.])",
            r"\d+(?:[.,:/]\d+)+",
            _CLITIC,
            r"(?i:[cdjlmnst]|qu)'(?i:(?=[aeiouyhàâéèêîôûœ]))",  # l'eau is l' eau
            rf"{_LETTERS}(?:(?!{_CLITIC})[-'_&]{_LETTERS})*",
            r"\.{2,}|-{2,}|\X",
        ]
    )
)
_PARAMETERS = PunktParameters()
_PARAMETERS.abbrev_types = set(_ABBREVIATIONS.split("|"))
_PUNKT = PunktSentenceTokenizer(_PARAMETERS)

_OPENERS, _CLOSERS = "\"'([{«»„¿¡_—-", "\"')]}«»_」』"
_STOPS = tuple(".!?…؟۔।。！？")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_TYPOGRAPHY = {"’": "'", "‘": "'", "“": '"', "”": '"', "\u00ad": "", "。": "。 ", "！": "！ ", "？": "？ "}
_SPACED_CLOSER = re.compile(r"([.!?…])\s(»(?!\w))")  # « Non ! » ends after the quote
_FOLLOWERS = ("and", "And", ",")


def whole_paragraphs(chunks: Iterable[str]) -> Iterator[str]:
    """Cut `chunks` again at blank lines or, failing those, at lines that end in a full stop."""
    rest = ""
    for chunk in chunks:
        if rest:
            cut = chunk.find("\n\n") + 1 or chunk.find(".\n") + 1 or len(chunk)
            yield rest + chunk[:cut]
            chunk = chunk[cut:]
        rest = chunk
    if rest:
        yield rest


def split_prose(text: str, lines: bool) -> Batch:
    """The sentences of `text`, whose paragraphs end at blank lines; or with `lines`, a sentence for each line."""
    if not text.isascii():
        for typographic, plain in _TYPOGRAPHY.items():
            text = text.replace(typographic, plain)
    if lines:
        return _split_words(split_whitespace(text))
    text = "\n".join(paragraph.replace("\n", " ") for paragraph in _PARAGRAPH_BREAK.split(text))
    if "»" in text:
        text = _SPACED_CLOSER.sub(r"\1\2", text)
    return _split_words(_split_sentences(split_whitespace(text)))


def _split_sentences(batch: Batch) -> Batch:
    words, ids = batch
    places = np.flatnonzero(np.array([word.rstrip(_CLOSERS).endswith(_STOPS) for word in words])[ids])
    followers = np.array([_follower(word) for word in words])[ids[places + 1]]
    cases, case_at = np.unique(ids[places].astype(np.int64) * 3 + followers, return_inverse=True)
    ends = np.array([_ends_sentence(words[case // 3], _FOLLOWERS[case % 3]) for case in cases.tolist()], bool)
    return Batch(words, np.insert(ids, places[ends[case_at]] + 1, BOUNDARY))


def _follower(word: str) -> int:
    """Which of `_FOLLOWERS` stands for `word`: untrained, Punkt looks only at how the next word starts."""
    first = word.lstrip(_OPENERS)[:1]
    return 0 if first.islower() else 2 if first in (",", ";", ":", ".", "!", "?") else 1


@lru_cache(1 << 18)
def _ends_sentence(word: str, follower: str) -> bool:
    bare = word.rstrip(_CLOSERS)
    if follower == "," or (follower.islower() and bare != word):  # "Why?" she asked.
        return False
    if not bare.endswith("."):
        return not (follower.islower() and bare.endswith("…"))
    if bare.endswith("..") or bare.lstrip(_OPENERS) == "I.":
        return not follower.islower()
    if bare[-3:-2] == "." and bare[-2].isalpha():  # U.S.
        return False
    return bool(_PUNKT.text_contains_sentbreak(f"{bare[-40:].lstrip(_OPENERS)} {follower}"))


def _split_words(batch: Batch) -> Batch:
    plain = np.array([True] + [word.isalnum() for word in batch.words[1:]])
    mixed = [batch.words[index] for index in np.flatnonzero(~plain)]
    pieces = []
    for block in blocks(len(mixed), 5000):  # NLTK puts a time limit on each call
        pieces += _TOKENS.tokenize("\n".join(mixed[block]) + "\n")
    parts = split_whitespace(" ".join(pieces))
    ends = np.flatnonzero(parts.ids == BOUNDARY)[: len(mixed)]

    # String i becomes table[first[i] : first[i] + length[i]]: itself if it is plain, else its parts.
    table = np.concatenate([np.cumsum(plain) - 1, parts.ids + plain.sum() - 1]).astype(np.int32)
    first, length = np.arange(len(plain)), np.ones(len(plain), np.int64)
    length[~plain] = np.diff(ends, prepend=-1) - 1
    first[~plain] = len(plain) + ends - length[~plain]
    lengths = length[batch.ids]
    places = np.repeat(first[batch.ids] - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    words = [END, *(batch.words[index] for index in np.flatnonzero(plain)[1:]), *parts.words[1:]]
    return Batch(words, table[places])
