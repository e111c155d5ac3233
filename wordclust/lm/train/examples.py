"""The words that `mix` is to add, and the examples of each: those that the user names, or words spelled like it."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from wordclust.lm.model import Model
from wordclust.lm.train.vocabulary import is_one_word, some_of
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.files import PathLike, read_lines
from wordclust.text.batch import END, START, UNKNOWN
from wordclust.text.vocabulary import as_read

WordsToAdd = PathLike | Iterable[str] | Mapping[str, str | Iterable[str] | None]

_HEADER = re.compile(r"(?i)words?\t(like|examples?)(\t.*)?")
_OTHER_SEPARATOR = re.compile(r"[^\d\W][,;].")  # 1,000 and the comma itself are words
_ENDINGS = (5, 4, 3, 2)  # their lengths, in the order in which they are tried
_FEWEST_EXAMPLES, _MOST_EXAMPLES = 5, 20  # that spelling gives
_CASELESS = 0.01  # a model has one case if under this share of its words have the other


class NewWord(NamedTuple):
    examples: list[str]  # with none, it is an average word
    is_guessed: bool = False  # whether its spelling chose them


def read_additions(source: WordsToAdd) -> dict[str, list[str]]:
    """Each word with its examples, as the user spelled them. A word that comes twice has the examples of both."""
    additions: dict[str, list[str]] = {}
    for place, word, examples in _rows(source):
        if not is_one_word(word):
            remedy = "put a tab before its examples, or join a phrase with _ as the lexicon does"
            raise InputError(f"{place}: {word!r:.60} is not one word; {remedy}")
        if word.lower() in (START, END, UNKNOWN):
            raise InputError(f"{place}: {word} is no word to add; leave it out")
        if not all(isinstance(example, str) for example in examples):
            raise InputError(f"{place}: the examples of {word!r:.40} must be strings")
        additions.setdefault(word, []).extend(filter(None, (example.strip() for example in examples)))
    if not additions:
        raise InputError(Flag("add_words"), " lists no words: give one on each line, then a tab and words like it")
    return additions


def _rows(source: WordsToAdd) -> Iterator[tuple[str, str, list[str]]]:
    """Where each word stands, the word, and its examples."""
    name, is_file = str(Flag("add_words")), False
    if isinstance(source, Mapping):
        yield from ((name, word, _as_list(like)) for word, like in source.items())
        return
    if isinstance(source, str | os.PathLike):
        name, is_file, source = str(source), True, read_lines(source)
    may_be_header = True
    for number, line in enumerate(source, 1):
        place = f"{name}, line {number}"
        if not isinstance(line, str):
            raise InputError(f"{place}: {line!r:.40} is no string; give words, or a dict from each to its examples")
        word, *cells = map(_unquoted, line.strip().split("\t"))
        if not word:
            continue
        if is_file and _OTHER_SEPARATOR.search(word):
            remedy = "give one word, then a tab, then its examples"
            raise InputError(f"{place}: {word!r:.60} has a comma or a semicolon; {remedy}")
        if not (may_be_header and _HEADER.fullmatch("\t".join([word, *cells]))):
            yield place, word, ",".join(cells).split(",")
        may_be_header = False


def _as_list(like: str | Iterable[str] | None) -> list[str]:
    return list(like) if isinstance(like, Iterable) and not isinstance(like, str) else str(like or "").split(",")


def _unquoted(cell: str) -> str:
    """A cell without the quotes that a spreadsheet may put around it, which then doubles those within."""
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def find_examples(additions: Mapping[str, list[str]], model: Model) -> tuple[dict[str, NewWord], dict[str, str]]:
    """The words to add with their examples, all as the model reads words; and the spellings of the new ones."""
    known = model.vocabulary.ids

    def read(spelling: str) -> str:
        return spelling if spelling in known else model.text_settings.normalize(spelling)

    words, spellings = as_read(list(additions), read)
    added, lacking = {}, dict[str, None]()
    for word, (spelling, named) in zip(words, additions.items(), strict=True):
        examples = [example for example in dict.fromkeys(map(read, named)) if example in known and example != END]
        if named and not examples:
            cause = f"the model has no word that {spelling!r:.40} is said to be like ({some_of(named)})"
            raise InputError(f"{cause}: give single words, in the model's case and parted by commas")
        lacking |= dict.fromkeys(example for example in named if read(example) not in known)
        others = [example for example in examples if example != word]
        if others or word not in known:  # A known word changes only if it is like another.
            added[word] = NewWord(others)
    if lacking:
        notices.warning("the model lacks these examples, which are left out: %s", some_of(list(lacking)))
    spellings = {word: spelling for word, spelling in spellings.items() if word not in known}
    new = [word for word in added if word not in known]
    _check_case([spellings.get(word, word) for word in new], model)
    added |= _by_spelling([word for word, own in added.items() if not own.examples], model)
    notices.info("words to add: %d new, and %d that the model has already", len(new), len(words) - len(new))
    return added, spellings


def _check_case(new: Sequence[str], model: Model) -> None:
    """Warn of new words with a case that the model's words lack, since its lexicon is likely to lack it too."""
    words = [model.record.spellings.get(word, word) for word in model.vocabulary.words[1:] if word != UNKNOWN]
    for case, fold in (("lower", str.lower), ("upper", str.upper)):
        other = [word for word in new if fold(word) != word]
        if other and sum(fold(word) != word for word in words) < _CASELESS * len(words):
            message = "the model is in %s case, and these words are added as they are spelled: %s"
            notices.warning(message, case, some_of(other))


def _by_spelling(words: Sequence[str], model: Model) -> dict[str, NewWord]:
    """Examples for each of `words` that shares an ending with enough of the model's. The longest such ending counts.

    Of those, the words nearest to average probability are taken: common words are of other kinds, and rare ones have
    few contexts to lend.
    """
    if not words:
        return {}
    alike: dict[tuple[bool, str], list[str]] = {key: [] for word in words for key in _endings(word)}
    unigrams = model.mixture.ngrams[0].table.unigrams.tolist()
    # A word's distance from the average probability is measured in logarithms.
    distances = {
        word: abs(math.log(max(p * len(unigrams), 1e-99))) for word, p in zip(model.words, unigrams, strict=True)
    }
    for word in sorted(distances.keys() - {END, UNKNOWN}, key=lambda word: (distances[word], word)):
        for key in _endings(word):
            if key in alike and len(alike[key]) < _MOST_EXAMPLES:
                alike[key].append(word)
    found = {word: [alike[key] for key in _endings(word) if len(alike[key]) >= _FEWEST_EXAMPLES] for word in words}
    return {word: NewWord(examples[0], is_guessed=True) for word, examples in found.items() if examples}


def _endings(word: str) -> list[tuple[bool, str]]:
    """The word's endings, longest first, each paired with whether the word starts with a capital."""
    return [(word[0].isupper(), word[-length:]) for length in _ENDINGS if length < len(word)]
