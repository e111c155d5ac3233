"""Tagged text: lines of word/TAG, CoNLL-U, columns of words and tags, or a tagged NLTK corpus."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, filterfalse
from pathlib import Path

from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.files import lines_of, read_chunks
from wordclust.text.formats.conll import Tagged, is_tagged, one_word, tagged_sentences
from wordclust.text.lexicon import composed
from wordclust.text.settings import TaggedSettings, TextSettings
from wordclust.text.sources.arguments import Source, file_names
from wordclust.text.sources.catalogue import nltk_reader
from wordclust.text.sources.documents import find_files

_NOT_TAGGED = re.compile(r"#(?!/)|\s*$")  # a comment or a blank line


def count_tags(source: Source, given: dict[str, object], tagged: TaggedSettings) -> Counter[Tagged]:
    """How often each word has each tag. `source` is paths or `nltk:NAME`, or sentences of (word, tag) pairs."""
    settings, found = TextSettings.take(given), Counter[Tagged]()
    for item in file_names(source) or source:
        if not isinstance(item, str | os.PathLike):
            found.update(_checked(item))
        elif str(item).startswith("nltk:"):
            found.update(_read_nltk(str(item).removeprefix("nltk:"), tagged.tagset))
        else:
            for file in find_files(os.fspath(item)):
                found.update(_read_file(file.path, settings.encoding))
    if not found:
        raise InputError("the tagged text is empty: give word/TAG lines, CoNLL-U or nltk:NAME")
    counts = Counter[Tagged]()
    for (word, tag), count in found.items():
        counts[settings.normalize(one_word(composed(word))), tag] += count
    return counts


def _checked(sentence: Iterable[Tagged]) -> Iterator[Tagged]:
    for pair in sentence:
        if isinstance(pair, str) or len(pair) != 2:
            raise InputError(f"a tagged sentence is a list of (word, tag) pairs, and {pair!r:.40} is no pair")
        yield pair[0], pair[1]


def _read_nltk(name: str, tagset: str | None) -> list[Tagged]:
    with nltk_reader(name, "tagged_words") as reader:
        try:
            return list(reader.tagged_words(tagset=tagset) if tagset else reader.tagged_words())
        except LookupError:
            raise InputError("NLTK's tag maps are missing: run python -m nltk.downloader universal_tagset") from None
        except TypeError:
            raise InputError(f"NLTK's {name} has only its own tags: leave out ", Flag("tagset")) from None


def _read_file(path: str, encoding: str) -> Iterator[Tagged]:
    chunks = read_chunks(path, encoding, "encoding")
    first = next(chunks, "")
    whole = chain([first], chunks)
    line = next(filterfalse(_NOT_TAGGED.match, first[:10_000].split("\n")), "")
    has_tabs = "\t" in line.strip() and not all("/" in token for token in line.split())
    if has_tabs or ".conll" in Path(path).name.lower() or is_tagged(first[:10_000]):
        for word, tag in chain.from_iterable(tagged_sentences(whole, path)):
            if not tag:
                raise InputError(f"{path}: {word!r:.40} has no tag; write each word, a tab and its tag on a line")
            yield word, tag
        return
    for number, line in dropwhile(lambda item: _NOT_TAGGED.match(item[1]), enumerate(lines_of(whole), 1)):
        for token in line.split():
            word, _, tag = token.rpartition("/")
            if not (word and tag):
                raise InputError(f"{path}, line {number}: {token!r:.40} has no tag; write word/TAG, or CoNLL-U")
            yield word, tag
