"""Which format a file is read in, and what a file that is refused should be read with.

An option, or else the file's name, settles the format. Content chooses only where no other reading is sensible.
Otherwise it serves to refuse, and `text_format` overrides that. No option is advised before it has been tried.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import PurePath

from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.files import COMPRESSED, is_http, url_parts
from wordclust.text.formats import delimited, tagged
from wordclust.text.formats.annotation import MARKUP, MOST, Finding, find_annotation, find_other_kind
from wordclust.text.formats.markup import Elements
from wordclust.text.formats.patterns import Pattern, count_filled
from wordclust.text.formats.recipes import RECIPES, Recipe
from wordclust.text.settings import TokenSettings

SAMPLE_CHARACTERS = 1 << 16
DOC_LINE = re.compile(r"(?m)^(?:<doc(?: [^>\n]*)?>|</doc>)$")  # as Wikipedia's extractors put round each article
FIRST_FIELD = re.compile(r"(?m)^[ \t]*(\S+)")

_SUFFIXES = {
    ".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json",
    ".conll": "conll", ".conllu": "conll", ".parquet": "parquet",
    ".xml": "xml", ".tei": "xml", ".eaf": "xml", ".tmx": "xml",
}  # fmt: skip
_JSON_LINES = re.compile(r'\s*\{ *"[^"\n]+" *:.*\} *(\n|\Z)')
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]+"\s*:')
_TRIED_CHARACTERS = 1 << 20  # An XML file's header, or ELAN's list of times, may fill the usual sample.
_TRIED_NAMES = 8  # of tiers or languages
_LEFT_OVER = re.compile(r"\d|^[<\[]|:$")  # in a token that may be an id, a time or a speaker


def format_by_name(path: str) -> str | None:
    """The format that the extension names, as `csv` for `a.CSV.gz`."""
    return _SUFFIXES.get(_suffix(path))


def is_xml(path: str, start: bytes) -> bool:
    """Whether a file for which a field was named is XML, in any encoding."""
    head, named = start.replace(b"\0", b"").decode("ascii", "ignore").lstrip(), format_by_name(path)
    if named:
        return named == "xml" and head.startswith("<")
    return bool(MARKUP.match(head)) and not DOC_LINE.match(head)


def recipe_by_name(path: str, settings: TokenSettings) -> Recipe | None:
    """The recipe that the extension settles, unless an option says how to read the file."""
    if settings.text_format or settings.text_pattern is not None:
        return None
    suffix = _suffix(path)
    return next((recipe for recipe in RECIPES if suffix in recipe.suffixes), None)


def choose_format(path: str, start: str, rest: Iterator[str], settings: TokenSettings) -> str:
    """The format of a file that begins with `start`: a `TextFormat`, `json`, or `doc` for text in `<doc>` lines.

    The `rest` of the file is touched only if it is refused.
    """
    if settings.text_format:
        return settings.text_format
    if settings.text_pattern is not None and settings.text_field is None:
        return "text"
    named, head = format_by_name(path), start[:SAMPLE_CHARACTERS]
    if named is None or named == "xml":
        chosen = _format_by_content(head, settings.text_field)
        is_plain = chosen in ("text", "doc") and settings.text_pattern is None
        finding = find_annotation(DOC_LINE.sub("", head) if chosen == "doc" else head) if is_plain else None
    elif named == "conll":
        chosen, finding = named, None
        if tagged.is_ragged(head):
            remedy = "if its lines are sentences, give ", Flag("text_format", "text")
            raise InputError(f"{path} has uneven columns: ", *remedy)
    else:
        chosen = "jsonl" if named == "json" and _JSON_LINES.match(head) else named
        finding = None if settings.text_field else find_other_kind(head)
    if finding:
        override = "; to read it all the same, give ", Flag("text_format", named if named in ("csv", "tsv") else "text")
        raise InputError(f"{path} {finding.cause}: ", *_remedy(path, start, rest, finding), *override)
    return chosen


def _suffix(path: str) -> str:
    name = PurePath((path.partition("?")[0] if is_http(path) else url_parts(path)[1]).lower())
    return PurePath(name.stem).suffix if name.suffix in COMPRESSED else name.suffix


def _format_by_content(head: str, text_field: str | None) -> str:
    is_long_record = head.startswith('{"') and "\n" not in head
    if _JSON_LINES.match(head) or is_long_record:
        return "jsonl"
    if _JSON_START.match(head):
        return "json"
    if tagged.is_tagged(head):
        return "conll"
    if delimited.has_column(head, text_field):
        return "csv"
    return "doc" if DOC_LINE.match(head) else "text"


def _remedy(path: str, start: str, rest: Iterator[str], finding: Finding) -> tuple[str | Flag, ...]:
    """The first option that makes sentences in which the same tests find nothing, if any does."""
    if finding.remedy:
        return (finding.remedy,)
    if is_http(path) and re.match(r"(?i)\s*<(!doctype )?html", start):
        return ("extract its text first, or if it lists a folder, give the URLs of its files",)
    head = start[: start.find("\n", SAMPLE_CHARACTERS) + 1 or None][:_TRIED_CHARACTERS]
    with suppress(InputError):
        while MARKUP.match(head) and len(start) < _TRIED_CHARACTERS and (more := next(rest, "")):
            start += more
    markup = start[:_TRIED_CHARACTERS]
    for option, texts in chain(_try_recipes(head, markup), _try_option(head, markup, finding.option)):
        lines = list(filter(None, map(str.strip, texts[:2000])))
        if _are_sentences(lines):
            return f"to read text such as {lines[0][:40]!r}, give ", option
    return "extract its text first, or write a ", Flag("text_pattern"), " whose first group is a line's text"


def _are_sentences(lines: list[str]) -> bool:
    """Stricter than the tests that refuse, since to give no advice does less harm than to give the wrong one."""
    rows = list(map(str.split, lines))
    tokens = list(chain.from_iterable(rows))
    has_words = 2 * sum(token[0].isalpha() for token in tokens) > len(tokens) > 1.25 * len(rows)
    left_over = Counter(place for row in rows for place, token in enumerate(row[:5]) if _LEFT_OVER.search(token))
    is_clean = all(count <= MOST * len(rows) for count in left_over.values())  # No place has a code on most lines.
    return has_words and is_clean and not find_annotation("\n".join(lines)[:SAMPLE_CHARACTERS])


def _try_recipes(head: str, markup: str) -> Iterator[tuple[Flag, list[str]]]:
    """Each recipe that can read the `head` of a file, or more of it as `markup`, with the texts that it gives."""
    for recipe in RECIPES:
        names = list(dict.fromkeys(re.findall(recipe.names, markup))) if recipe.names else [""]
        for value in (recipe.value.replace("NAME", name) for name in names[:_TRIED_NAMES]):
            with suppress(InputError):
                if recipe.option == "text_field":
                    yield Flag(recipe.option, value), Elements(value, "").feed(markup)
                    continue
                texts, skipped = next(Pattern(value, "").read([head]))
                if skipped < (0.99 if recipe.skips_lines else 1 - MOST) * count_filled(head.split("\n")):
                    yield Flag(recipe.option, value), texts


def _try_option(head: str, markup: str, option: Flag | None) -> Iterator[tuple[Flag, list[str]]]:
    """The same for the option that a finding suggests."""
    with suppress(InputError):
        if option is None:  # In any other XML, the text is in the element that holds the most.
            parser = Elements("_", "")  # No element has this name, so all of them are measured.
            parser.feed(markup)
            for element, size in parser.sizes.most_common(1):
                if size > max(parser.sizes.total() / 2, len(markup) / 100):
                    yield Flag("text_field", element), Elements(element, "").feed(markup)
        elif option.value == "conll":
            yield option, list(tagged.sentence_lines([head], ""))
        elif option.value == "kaldi":
            yield option, FIRST_FIELD.sub("", head).split("\n")
        elif delimited.has_column(head, str(option.value)):
            yield option, next(delimited.column_texts(iter([head]), str(option.value), "", tabs=False))
