"""A result's tables as LaTeX floats that fit a page."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from anyascii import anyascii

from wordclust.experiment.results import Findings
from wordclust.experiment.run.folder import numbered
from wordclust.report.captions import DOUBT_MARK, MARK
from wordclust.report.tables import PLUS_MINUS, Table, tables
from wordclust.runtime.errors import printable

# A document class defines \thetable, so that tells whether the file is part of another.
_LATEX_START = r"""% Compile this file by itself, or \input it in a document that uses the package booktabs.
\ifdefined\thetable
  \def\wordclustend{}
\else
  \def\wordclustend{\end{document}}
  \documentclass{article}\usepackage{booktabs}\begin{document}
\fi
"""
# By type size: the ems that an `article` is wide, in the narrowest of its three sizes, and those between columns.
_TYPE_SIZES = {"footnotesize": (39, 0.8), "scriptsize": (42, 0.6)}
_PAGE_LINES = 32  # with room left for a long caption
_NAME_LETTERS, _HEADING_LETTERS = 28, 9  # on one line. A heading may be as wide as its figures, too.
_BREAK = r" \\ "  # between the lines of one cell
_CAPTION_LETTERS = 16  # between places at which a long word may be broken

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {MARK: r"$^\dagger$", DOUBT_MARK: r"$^\ddagger$"}
)
# pdfLaTeX's default fonts have the Latin letters up to U+017E, except these. It stops at any other character.
_LACKING = "ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų"
_FOREIGN = re.compile(f"(?:[^ -~À-ž±{MARK}{DOUBT_MARK}]|[{_LACKING}])+")


class _Column(NamedTuple):
    format: str
    cells: list[str]  # the heading first
    width: float  # in ems


def as_latex(result: Findings) -> str:
    return "\n".join([_LATEX_START, *latex_tables(result).values(), "\\wordclustend\n"])


def latex_tables(result: Findings) -> dict[str, str]:
    """Each table, by a name that is safe for a file and for a `\\label`."""
    found: dict[str, str] = {}
    for table in tables(result):
        stem = re.sub("[^a-z0-9]+", "-", anyascii(table.name).lower())[:60].strip("-")
        name = next(each for each in numbered(stem) if each not in found)
        found[name] = latex_table(table, name)
    return found


def latex_table(table: Table, name: str) -> str:
    """Floats that fit a page of the `article` class, and need no package but booktabs. The label is `tab:NAME`.

    A table that is too wide is set in smaller type if that saves a panel, and the panels stand one below the other.
    One that is too long goes on in further floats.
    """
    heading, *body = table.texts()
    kinds = [True, *(column.is_text for column in table.columns)]
    by_column = zip(kinds, zip(heading, *body, strict=True), strict=True)
    first, *columns = (_names(texts) if is_text else _figures(texts[0], texts[1:]) for is_text, texts in by_column)
    by_line = zip(first.cells, *(column.cells for column in columns), strict=True)
    line_heights = [1 + max(cell.count(_BREAK) for cell in line) for line in by_line]
    rules_and_heading = 2 + line_heights[0]

    # For each type size, the columns of each panel. The larger size wins a tie.
    splits = {
        size: list(_parts([column.width + gap for column in columns], page - first.width))
        for size, (page, gap) in _TYPE_SIZES.items()
    }
    size = min(splits, key=lambda size: len(splits[size]))
    style = f"\\{size}\\setlength{{\\tabcolsep}}{{{_TYPE_SIZES[size][1] / 2}em}}"

    # A panel that is too long is cut into several, each with the heading.
    panels, heights = [], []
    for across in splits[size]:
        for down in _parts(line_heights[1:], _PAGE_LINES - rules_and_heading):
            panels.append(_tabular([first, *(columns[number] for number in across)], [line + 1 for line in down]))
            heights.append(rules_and_heading + sum(line_heights[line + 1] for line in down))

    # A float takes as many panels as fit on a page.
    floats: list[str] = []
    for numbers in _parts(heights, _PAGE_LINES):
        caption = f"\\caption{{{_caption(table.caption)}}}\n\\label{{tab:{name}}}"
        if floats:
            caption = "\\addtocounter{table}{-1}\\caption[]{Continued.}"
        content = "\n\\bigskip\n".join(panels[number] for number in numbers)
        floats.append(
            f"\\begin{{table}}[!htbp]\n\\emergencystretch=5em\n{caption}\n"
            f"\\medskip\\centering{style}\n{content}\\end{{table}}\n"
        )
    return "".join(floats)


def _names(texts: Sequence[str]) -> _Column:
    wrapped = [_wrap(text, _NAME_LETTERS) for text in texts]
    return _Column("l", [_stacked(lines, "t", "l") for lines in wrapped], max(_width(*lines) for lines in wrapped))


def _figures(title: str, texts: Sequence[str]) -> _Column:
    """Standard deviations and marks follow in a column of their own, so that the figures before them line up."""
    figures, tails = [], []
    for text in texts:
        figure, _, deviation = text.removeprefix(f"{MARK} ").partition(PLUS_MINUS)
        figures.append(figure)
        tails.append((deviation and f" ± {deviation}") + (MARK if text.startswith(MARK) else ""))
    lines = _wrap(title, max(_HEADING_LETTERS, *map(len, texts)))
    heading, width = _stacked(lines, "b", "r"), max(_width(*figures) + _width(*tails), _width(*lines))
    cells = [_escape(figure).replace("-", "$-$") for figure in figures]
    if not any(tails):
        return _Column("r", [heading, *cells], width)
    cells = [cell + " & " + _escape(tail).replace(" ", r"\,") for cell, tail in zip(cells, tails, strict=True)]
    return _Column("r@{}l", [rf"\multicolumn{{2}}{{c}}{{{heading}}}", *cells], width)


def _tabular(columns: Sequence[_Column], lines: Sequence[int]) -> str:
    heading, *body = (" & ".join(column.cells[line] for column in columns) + " \\\\\n" for line in (0, *lines))
    formats = "".join(column.format for column in columns)
    rows = f"\\toprule\n{heading}\\midrule\n{''.join(body)}\\bottomrule\n"
    return f"\\begin{{tabular}}{{@{{}}{formats}@{{}}}}\n{rows}\\end{{tabular}}\n"


def _parts(sizes: Sequence[float], limit: float) -> Iterator[range]:
    """Split the places of `sizes` into as few ranges as can be, with sizes that add up to at most `limit` in each."""
    start, used = 0, 0.0
    for place, size in enumerate(sizes):
        if used + size > limit and place > start:
            yield range(start, place)
            start, used = place, 0.0
        used += size
    yield range(start, len(sizes))


def _wrap(text: str, letters: int) -> list[str]:
    """Break text into lines that are about as wide as so many plain letters. A mark stays with the last."""
    words = text.removesuffix(f" {MARK}")
    letters = min(letters, int(letters * 0.6 * len(words) / (_width(words) or 1)))
    lines = textwrap.wrap(words, max(letters, 1)) or [""]
    return [*lines[:-1], lines[-1] + text[len(words) :]]


def _stacked(lines: Sequence[str], edge: str, side: str) -> str:
    """A cell of several lines. Its `edge`, t or b, is level with its neighbours, and its `side`, l or r, is flush."""
    text = _BREAK.join(map(_escape, lines))
    return text if len(lines) == 1 else rf"\begin{{tabular}}[{edge}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"


def _width(*texts: str) -> float:
    """The width of the widest text, in ems of Computer Modern, or a little more."""

    def of(letter: str) -> float:
        if letter in " .,:;'()-fijlrt":
            return 0.34
        if letter in "mwMW%@&#":
            return 0.95
        return 0.51 if letter.islower() or letter.isdigit() else 0.78

    return max(sum(map(of, anyascii(re.sub(f"[±{MARK}{DOUBT_MARK}]", "+", text)))) for text in texts)


def _caption(text: str) -> str:
    """A long word, such as a signature, may be broken."""
    words = (textwrap.wrap(word, _CAPTION_LETTERS) for word in printable(text).split())
    return " ".join(r"\hspace{0pt}".join(map(_escape, pieces)) for pieces in words)


def _escape(text: str) -> str:
    """Other scripts stand as they are in a document that loads fontspec, and elsewhere in Latin letters."""

    def either(found: re.Match[str]) -> str:
        return rf"\ifdefined\setmainfont {found[0]}\else {anyascii(found[0]).translate(_ESCAPES)}\fi{{}}"

    escaped = unicodedata.normalize("NFC", text).translate(_ESCAPES)
    return _FOREIGN.sub(either, re.sub("-(?=-)", "-{}", escaped))
