"""What a `Tokenizer` does, for a batch and for one line: find words, fold their case, and cut them into subwords.

Prose, speech and SentencePiece are imported only by the tokenizers that use them.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from typing import Any, Literal

from wordclust.runtime.errors import Flag, InputError, missing_extra
from wordclust.text.batch import END, START, UNKNOWN, UPPER_UNKNOWN, Batch, composed, split_whitespace
from wordclust.text.settings import Tokenizer

Given = Literal["text", "words", "tokens"]
"""How far the input has come: `words` are a treebank's, a sentence a line; `tokens` are a model's own, and final."""

_SPACE = "▁"


def check_tokenizer(tokenizer: Tokenizer) -> None:
    """Refuse, before any work, settings that cannot apply."""
    if tokenizer.numbers is not None:
        from wordclust.text.tokenizers.speech import spoken_words

        if tokenizer.tokenize != "speech":
            raise InputError(Flag("numbers"), " applies only to speech: give ", Flag("tokenize", "speech"), " too")
        spoken_words(tokenizer.numbers)
    if tokenizer.tokenizer is not None:
        if tokenizer.tokenize == "characters":
            raise InputError(Flag("tokenizer"), " and ", Flag("tokenize", "characters"), " conflict: give one of them")
        _sentencepiece(tokenizer)


def tokenize_text(text: str, tokenizer: Tokenizer, given: Given = "text") -> Batch:
    """A row for each line of `text`."""
    if given != "tokens" and (tokenizer.tokenize == "speech" or (tokenizer.tokenize == "prose" and given == "text")):
        from wordclust.text.tokenizers.prose import split_text

        batch = split_text(*_prose_or_speech(text, tokenizer), tokenizer.finds_sentences and given == "text")
    else:
        batch = split_whitespace(text)
    if tokenizer.lowercase or tokenizer.uppercase:
        batch = Batch(list(map(tokenizer.normalize if given == "tokens" else tokenizer.fold, batch.words)), batch.ids)
    batch = batch.as_rows()
    if tokenizer.tokenizer or tokenizer.tokenize == "characters":
        rows = batch.sentences()
        uncut = [place for place, row in enumerate(rows) if given != "tokens" or not _is_cut(row, tokenizer)]
        for place, row in zip(uncut, _subwords([rows[place] for place in uncut], tokenizer), strict=True):
            rows[place] = row
        return split_whitespace("\n".join([*rows, ""])).as_rows()
    return batch


def tokenize_line(line: str, tokenizer: Tokenizer) -> list[str]:
    """The tokens of one row of `tokenize_text`, without the cost of a batch."""
    if tokenizer.tokenize in ("prose", "speech"):
        from wordclust.text.tokenizers.prose import split_line

        words = split_line(*_prose_or_speech(line.replace("\n", " "), tokenizer), tokenizer.finds_sentences)
    else:
        words = (line if line.isascii() else composed(line)).split()
    if tokenizer.lowercase or tokenizer.uppercase:
        words = list(map(tokenizer.fold, words))
    if "<" in line or END in words:
        words = _as_row(words)
    if tokenizer.tokenizer or tokenizer.tokenize == "characters":
        return _as_row(composed(_subwords([" ".join(words)], tokenizer)[0]).split())
    return words


def _as_row(words: list[str]) -> list[str]:
    """What `Batch.as_rows` does, for the words of one row."""
    row: list[str] = []
    for is_end, run in groupby((word for word in words if word != START), END.__eq__):
        if not is_end:
            row += [END, *(UNKNOWN if word == UPPER_UNKNOWN else word for word in run)]
    return row[1:]


def _prose_or_speech(text: str, tokenizer: Tokenizer) -> tuple[str, Callable[[str], str]]:
    if tokenizer.tokenize == "prose":
        from wordclust.text.tokenizers.prose import prose_words

        return text, prose_words
    from wordclust.text.tokenizers.speech import join_spoken, spoken_words

    return join_spoken(text, tokenizer.numbers), spoken_words(tokenizer.numbers)


def _is_cut(row: str, tokenizer: Tokenizer) -> bool:
    """Whether a list of tokens holds characters or pieces already. Any other list is words, which are still to cut."""
    tokens = [token for token in row.split() if token not in (END, UNKNOWN)]
    if not tokenizer.tokenizer:
        return all(len(token) == 1 for token in tokens)
    processor = _sentencepiece(tokenizer)
    return _SPACE in row or processor.unk_id() not in processor.piece_to_id(tokens)


def _subwords(rows: list[str], tokenizer: Tokenizer) -> list[str]:
    """Each row of words as characters or pieces, parted by spaces. `</s>` and `<unk>` stay whole."""
    if tokenizer.tokenizer:
        processor, pieces = _sentencepiece(tokenizer), _pieces(tokenizer)

        def cut(sentence: str) -> str:
            parts = (map(pieces.__getitem__, processor.encode(part)) for part in sentence.split(UNKNOWN))
            return f" {UNKNOWN} ".join(map(" ".join, parts))
    else:

        def cut(sentence: str) -> str:
            return " ".join(sentence.replace(" ", _SPACE)).replace(" ".join(UNKNOWN), UNKNOWN)

    return [f" {END} ".join(map(cut, row.split(f" {END} "))) for row in rows]


@lru_cache(4)
def _pieces(tokenizer: Tokenizer) -> list[str]:
    """Each piece by its id. Text that is no piece becomes `<unk>`, since a decoder has no such token."""
    processor = _sentencepiece(tokenizer)
    return [UNKNOWN if processor.is_unknown(index) else processor.id_to_piece(index) for index in range(len(processor))]


@lru_cache(4)
def _sentencepiece(tokenizer: Tokenizer) -> Any:
    """`tokenizer` must be self-contained, or the cache would outlive its file."""
    try:
        from sentencepiece import SentencePieceProcessor
    except ImportError:
        raise missing_extra("a SentencePiece tokenizer", "sentencepiece") from None
    processor = SentencePieceProcessor()
    try:
        processor.LoadFromSerializedProto(tokenizer.sentencepiece())
    except (RuntimeError, ValueError):
        remedy = "give the .model file that spm_train writes"
        raise InputError("the file given as ", Flag("tokenizer"), f" is no SentencePiece model: {remedy}") from None
    return processor
