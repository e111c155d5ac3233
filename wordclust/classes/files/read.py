"""Reading class files: ours, wcluster's, ClusterCat's, mkcls's, SRILM's and Clark's. docs/formats.md describes each.

Those tools split words at ASCII white space only, and do not normalize them. So a word may be or hold a no-break space,
and two of their words may be one of ours.
"""

import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import pairwise, product, takewhile
from statistics import multimode

import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.assignment import (
    Assignment,
    Expansion,
    in_label_order,
    is_number,
    looks_reformatted,
    number_the_rest,
)
from wordclust.classes.files.spreadsheet import read_table
from wordclust.classes.settings import ReadSettings, format_by_name
from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.files import PathLike, read_chunks
from wordclust.text.batch import END, START, UNKNOWN, composed

CATS_START = r";KategProblem|0:"  # how mkcls starts its .cats file, and how we do

_NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_WORD, _COUNT = r"(?P<word>[^\t\n]+)", r"(?P<count>[0-9]{1,15})"
_NAME, _SPACED_NAME = r"(?P<name>[^\t\n ]+)", r"(?P<name>[^\t\n]+)"
_PATTERNS = {  # in the order in which they are tried
    "paths": rf"\ufeff?(?P<bits>[01]+)\t{_WORD}\t{_COUNT}(?:\t{_SPACED_NAME})?",
    "tsv": rf"{_WORD}\t(?P<name>-?[0-9]+)(?:\t{_COUNT})?",
    "soft": rf"{_WORD}\t{_NAME}(?P<shares>(?:[\t ][^\t\n ]+:{_NUMBER})+)",
    "clark": rf"{_WORD}\t(?P<name>[0-9]+)\t{_NUMBER}",
    "named": rf"{_WORD}\t{_SPACED_NAME}",
    "srilm": rf"{_NAME}(?:[\t ](?P<share>{_NUMBER}))?[\t ](?P<word>.+)",
}
_LINES = {kind: re.compile(rf"(?m)^{pattern}$") for kind, pattern in _PATTERNS.items()}
_WEIGHTED_SRILM = re.compile(rf"{_NAME}[\t ]{_NUMBER}[\t ]|##")
_HEADER = re.compile(r"(?i)(word|token|bits|path)s?[\t ]+(class|cluster|label|id|word|name)\w*([\t ]+\w+){0,2}")
_BLANK_WORD = re.compile(rf"[\t ]+\S+(?:[\t ]{_NUMBER})?|[01]+\t *\t[0-9]+")

Columns = dict[str, list[str]]  # by the names of a line's fields


def read_file(path: PathLike, settings: ReadSettings) -> Assignment:
    """The classes in a file, whose format is told from its lines unless the settings name it."""
    format: str | None = settings.class_format
    lines = _Lines(path, settings.class_encoding, format == "csv")
    if format in (None, "csv"):
        format = "tsv" if lines.starts_with_word else None
    kind, columns = _match(lines, "tsv" if format == "mkcls" else format)
    columns = _with_composed_names(columns)
    if kind == "named":
        _check_names(lines, columns)
    if kind == "srilm":
        return _from_srilm(path, columns)
    columns = _each_word_once(lines, columns)
    classes = _from_paths(path, columns) if kind == "paths" else _from_columns(columns, str(path))
    if kind == "soft":
        return replace(classes, memberships=_memberships(path, columns["shares"], classes.names))
    return classes


def read_pins(path: PathLike, encoding: str) -> Assignment | None:
    """A file of `word TAB name` lines, or None if it is empty. A space may stand for the tab."""
    lines = _Lines(path, encoding)
    rows = [_part_fields(line, "\t" if "\t" in line else " ").split("\t") for line in lines.texts]
    for row, fields in enumerate(rows):
        if len(fields) != 2:
            raise lines.error(row, "is not a word, a tab and the name of its class")
    columns = _with_composed_names({"word": [word for word, _ in rows], "name": [name for _, name in rows]})
    return _from_columns(_each_word_once(lines, columns), str(path)) if rows else None


def read_mapping(mapping: Mapping[str, Hashable]) -> Assignment:
    """The classes in a dict from each word to its class, which may be a number or a name."""
    for word, label in mapping.items():
        if not isinstance(word, str) or label is None or not isinstance(label, Hashable):
            raise InputError(
                f"a dict of classes maps each word to a number or a name, not {word!r:.30} to {label!r:.30}"
            )
    # A name goes into a class file, where it is one field of one line.
    names = {_our_spelling(word): " ".join(composed(str(label)).split()) or "_" for word, label in mapping.items()}
    words = [word for word in names if word not in (START, END)]
    return _from_columns({"word": words, "name": [names[word] for word in words]}, "dict")


class _Lines:
    """The lines of a class file, without blank ones, a title, a header, or those whose word is white space."""

    def __init__(self, path: PathLike, encoding: str, is_csv: bool = False) -> None:
        lines = "".join(read_chunks(path, encoding, "class_encoding")).split("\n")
        table, self.starts_with_word = read_table(path, lines, is_csv or format_by_name(path) == "csv")
        rows = {number: line.rstrip(" \t") for number, line in table.items()}
        # `read_table` has taken off a header of cells, but not one that was typed with spaces.
        if rows and not self.starts_with_word and _HEADER.fullmatch(rows[min(rows)].lstrip(" \t")):
            del rows[min(rows)]
        # The line of a blank word has a field too few, which tells it from one that is only indented.
        if doubtful := [number for number, line in rows.items() if _BLANK_WORD.fullmatch(line)]:
            widths = {number: len(line.encode().split()) for number, line in rows.items()}  # at ASCII spaces only
            usual = max(multimode(widths.values()))
            for number in doubtful:
                if widths[number] < usual:
                    notices.warning("%s, line %d has a blank word, and is left out", path, number)
                    del rows[number]
        self.path, self.numbers, self.texts = path, list(rows), [line.lstrip(" \t") for line in rows.values()]

    def readings(self) -> list[list[str]]:
        """The lines with one tab between their fields, in each way that they can be parted, likeliest first."""
        by_any = [_part_fields(line, " ") if " " in line or "\t\t" in line else line for line in self.texts]
        if by_any == self.texts or not all("\t" in line for line in self.texts):
            return [by_any]
        # Where every line has a tab, and spaces would make the table ragged, they belong to the words and the names.
        by_tabs = [_part_fields(line, "\t") for line in self.texts]
        ragged = len({line.count("\t") for line in by_any}) > 1
        return [by_tabs, by_any] if ragged else [by_any, by_tabs]

    def error(self, row: int, fault: str) -> InputError:
        shown = self.texts[row].replace("\t", " ")
        return InputError(f"{self.path}, line {self.numbers[row]}: {shown!r:.60} {fault}")


def _part_fields(line: str, separator: str) -> str:
    return "\t".join(filter(None, (field.strip(" ") for field in line.replace("\t", separator).split(separator))))


def _match(lines: _Lines, format: str | None) -> tuple[str, Columns]:
    """The first format that every line fits. Failing that, an error at the line where the likeliest one stops."""
    kinds = ["tsv", "named"] if format == "tsv" else [format] if format else list(_LINES)
    readings = lines.readings()
    for texts, kind in product(readings, kinds):
        if kind == "srilm":  # elsewhere, ## starts a piece of a word
            texts = [text for text in texts if not text.startswith("##")]
        pattern = _LINES[kind]
        # The first lines rule most formats out, which spares a search of the whole file.
        rows = pattern.findall("\n".join(texts)) if all(map(pattern.match, texts[:100])) else []
        if len(rows) == len(texts):
            columns = {name: [row[group - 1] for row in rows] for name, group in pattern.groupindex.items()}
            if format or _is_plausible(kind, columns):
                return kind, columns
    if str(lines.path).endswith(".cats") and re.match(CATS_START, lines.texts[0]):
        cause = f"{lines.path} is mkcls's list by class, in which a comma within a word cannot be told"
        raise InputError(f"{cause}: give {str(lines.path).removesuffix('.cats')}")
    patterns = [_WEIGHTED_SRILM if kind == "srilm" else _LINES[kind] for kind in kinds]
    furthest = max(len(list(takewhile(pattern.match, readings[0][:-1]))) for pattern in patterns)
    expected = "'word class', 'bits word count' or 'CLASS probability word'"
    raise lines.error(furthest, f"is not a line of a class file; expected {expected} throughout")


def _is_plausible(kind: str, columns: Columns) -> bool:
    """SRILM's lines may have any number of words, so almost anything fits them. It takes more to choose that format."""
    if kind == "named":
        return not _lists_members(columns["word"], columns["name"])
    if kind == "soft":  # and not SRILM's `TIME 0.5 10:30`
        return all(is_number(name) or not re.fullmatch(_NUMBER, name) for name in set(columns["name"]))
    if kind == "srilm":
        weighted = all(share and float(share) <= 1 for share in columns["share"])
        return weighted or _lists_members(columns["name"], columns["word"])
    return True


def _lists_members(firsts: list[str], rests: list[str]) -> bool:
    """Whether lines that start with `firsts` and go on with `rests` look like a few classes and their short members."""
    names = set(firsts)
    numbered = any(re.fullmatch(_NUMBER, name) for name in names) or all(map(str.isdigit, rests))
    short = sum(rest.count("\t") for rest in rests) < 2 * len(rests)
    return len(names) < len(set(rests)) and short and not numbered


def _check_names(lines: _Lines, columns: Columns) -> None:
    """Names may be mixed with numbers. But a title is no class, and nor is a number that a spreadsheet has changed."""
    names = columns["name"]
    if all(map(str.isdigit, columns["word"])):
        raise InputError(f"{lines.path} has the class before the word: swap its columns")
    are_numbers = 2 * sum(map(is_number, names)) > len(names)
    for name in dict.fromkeys(names) if are_numbers else ():
        if looks_reformatted(name):
            raise lines.error(names.index(name), "has neither a whole number nor a name as its class; mend it")
    lacks_tab = "\t" not in lines.texts[0] and "\t" in lines.texts[-1]
    if (are_numbers or lacks_tab) and not is_number(names[0]) and names.count(names[0]) == 1:
        notice = "%s starts with the word %r in the class %r; remove that line if it is a title or a header"
        notices.warning(notice, lines.path, columns["word"][0], names[0])


def _from_columns(columns: Columns, source: str, names: list[str] | None = None) -> Assignment:
    """`names` are those of the classes, in the order of their labels."""
    if not columns["word"]:
        raise InputError(f"{source} lists no words: give a class file, such as one from wordclust cluster")
    names = names or in_label_order(columns["name"])
    numbers = {name: label for label, name in enumerate(names)}
    labels = np.fromiter(map(numbers.get, columns["name"]), np.int32)
    listed = columns.get("count", [""])
    counts = np.fromiter(map(int, listed), np.int64) if all(listed) else None
    return Assignment(columns["word"], labels, source, counts, given_names=names)


def _from_paths(path: PathLike, columns: Columns) -> Assignment:
    """Each bit string is a class. A name on any of its lines names it."""
    paths = sorted(set(columns["bits"]))
    _refuse_lost_zeros(path, paths)
    named: dict[str, str] = {}
    for bits, name in zip(columns["bits"], columns["name"], strict=True):
        if name and named.setdefault(bits, name) != name:
            cause = f"{path} calls the class {bits} both {named[bits]!r:.30} and {name!r:.30}"
            raise InputError(f"{cause}: to move a word, give it the other class's bit string too")
    names = number_the_rest(list(map(named.get, paths))) if named else None
    classes = _from_columns(columns | {"name": columns["bits"]}, str(path), paths)
    return replace(classes, given_names=names, given_paths=paths)


def _refuse_lost_zeros(path: PathLike, bits: list[str]) -> None:
    """Half of a tree's paths start with 0. Taken for numbers, none do, and some then run into others."""
    if not any(len(string) > 1 and string[0] == "0" for string in bits):
        for first, second in pairwise(bits):
            if second.startswith(first):
                cause = (
                    f"in {path}, bit string {first} is a prefix of {second}, as when a spreadsheet drops leading zeros"
                )
                raise InputError(f"{cause}: use the original file, or keep that column as text")


def _our_spelling(word: str) -> str:
    """A word as our reader would spell it in a text."""
    if word.isascii():
        return UNKNOWN if word == "<UNK>" else word
    return composed(word) or word


def _with_composed_names(columns: Columns) -> Columns:
    """Names that look the same are one class, whichever Unicode form each was saved in."""
    with_names = columns.keys() & {"name", "shares"}
    return columns | {field: [composed(cell) or cell for cell in columns[field]] for field in with_names}


def _each_word_once(lines: _Lines, columns: Columns) -> Columns:
    """Without repeated lines, and without the sentence markers that ClusterCat lists.

    Of two spellings that are one word to us, the commoner gives the class, or else the one that is spelled our way.
    """
    words, names, counts = columns["word"], columns.get("bits", columns["name"]), columns.get("count")
    if words and all(len(word) > 2 and word[0] == word[-1] == '"' for word in words):
        raise InputError(f"{lines.path} has every word in quotes: save it without quoting")

    def claim(row: int) -> tuple[int, bool]:
        return int(counts[row] or 0) if counts else 0, words[row] == _our_spelling(words[row])

    rows = dict[str, int]()
    for row, word in enumerate(map(_our_spelling, words)):
        if word not in (START, END) and (other := rows.setdefault(word, row)) != row:
            if words[other] == words[row] and names[other] != names[row]:
                raise lines.error(row, f"puts {word!r:.40} in two classes; keep one of its lines")
            rows[word] = max(other, row, key=claim)
    return {name: [column[row] for row in rows.values()] for name, column in columns.items()} | {"word": list(rows)}


def _from_srilm(path: PathLike, columns: Columns) -> Assignment:
    """As in SRILM, a line with no probability has 1. Each class's are then scaled to add up to 1."""
    members = [tuple(map(_our_spelling, re.split("[\t ]", rest))) for rest in columns["word"]]
    rows = [row for row, member in enumerate(members) if member not in ((START,), (END,))]
    lines = {"word": [" ".join(members[row]) for row in rows], "name": [columns["name"][row] for row in rows]}
    by_line = _from_columns(lines, str(path))
    shares = np.array([float(columns["share"][row] or 1) for row in rows])
    totals = np.bincount(by_line.labels, shares)
    if not ((totals > 0) & np.isfinite(totals)).all():
        raise InputError(f"{path}: the probabilities of each class's members must add up to 1")
    shares /= totals[by_line.labels]
    expansions = list(map(Expansion, by_line.labels.tolist(), shares.tolist(), (members[row] for row in rows)))

    # A member of several classes is listed in the one where it is likeliest.
    homes = dict[str, Expansion]()
    for word, expansion in zip(by_line.words, expansions, strict=True):
        if expansion.probability > homes.setdefault(word, expansion).probability:
            homes[word] = expansion
    labels = np.array([home.label for home in homes.values()], np.int32)
    return replace(by_line, words=list(homes), labels=labels, expansions=expansions)


def _memberships(path: PathLike, fields: list[str], classes: list[str]) -> csr_array:
    labels = {name: label for label, name in enumerate(classes)}
    cells = [(row, *pair.rsplit(":", 1)) for row, field in enumerate(fields) for pair in field.split()]
    rows, names, shares = zip(*cells, strict=True)
    values = np.array(shares).astype(np.float64)
    totals = np.bincount(rows, values)
    if not set(names) <= labels.keys() or not np.allclose(totals, 1, atol=0.01):
        raise InputError(f"{path}: each word's memberships must name listed classes and add up to 1")
    return csr_array((values / totals[list(rows)], (rows, [labels[n] for n in names])), (len(fields), len(labels)))
