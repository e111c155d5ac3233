"""Files with a word on each line and a blank line after each sentence: CoNLL-U, and plain columns of words and tags."""

import re
from collections.abc import Iterable, Iterator

from wordclust.runtime.errors import InputError

Tagged = tuple[str, str]

_CONLLU_COLUMNS = 10
_NUMBERED = re.compile(r"(?m)^1\t.*\n2\t")
_CONLLU_ROW = re.compile(r"(?:#.*\n|\n)*1(?:-\d+)?(?:\t[^\t\n]+){5}\t(?:\d+|_)(?:\t[^\t\n]+){3}(?:\n|\Z)")


def is_conllu(head: str) -> bool:
    return bool(_CONLLU_ROW.match(head))


def has_tag_column(head: str) -> bool:
    """Whether every line at the start of a file is a word and then a tag in capitals, with sentences set apart."""
    rows = [_fields(line) for line in head.split("\n")[:-1][:200] if line.strip() and not _is_comment(line)]
    if len(rows) < 4 or "\n\n" not in head.strip() or len({len(row) for row in rows}) > 1 or len(rows[0]) < 2:
        return False
    tags = [row[1] for row in rows]
    plain = all(tag == tag.upper() and " " not in tag for tag in tags) and any(map(str.isupper, tags))
    return plain and len(set(tags)) < len(tags) and any(row[0] != row[0].upper() or "\t" in head for row in rows)


def tagged_sentences(chunks: Iterable[str], name: str) -> Iterator[list[Tagged]]:
    """Each sentence's words, with their UPOS tags or second column. A word that holds spaces gets `_` for them."""
    sentence: list[Tagged] = []
    number, conllu = 0, None
    for chunk in chunks:
        if conllu is None:
            conllu = ".conllu" in name.lower() or is_conllu(chunk) or bool(_NUMBERED.search(chunk, 0, 10_000))
        for line in chunk.removesuffix("\n").split("\n"):
            number += 1
            if not line.strip():
                if sentence:
                    yield sentence
                sentence = []
            elif conllu and not line.startswith(("#", "\ufeff#")):
                fields = line.strip().split("\t")
                if len(fields) != _CONLLU_COLUMNS:
                    raise InputError(f"{name}, line {number}: CoNLL-U has {_CONLLU_COLUMNS} columns parted by tabs")
                if fields[0].isdigit():  # not a range of words, nor an empty node
                    sentence.append((one_word(fields[1]), fields[3]))
            elif not conllu and not _is_comment(line):
                word, tag, *_ = *_fields(line), ""
                sentence.append((one_word(word), tag))
    if sentence:
        yield sentence


def one_word(form: str) -> str:
    """Treebanks have words such as `học sinh` and `10 000`, which must stay one token."""
    return "_".join(form.split()) or "_"


def _fields(line: str) -> list[str]:
    return line.strip().split("\t" if "\t" in line.strip() else None)


def _is_comment(line: str) -> bool:
    return line.startswith("-DOCSTART-") or (line.startswith("# ") and "=" in line)
