"""Looking at words: their tree, and why one is in its class."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from wordclust.api.classes import as_classes, over_corpus
from wordclust.api.keywords import InspectKeywords, TreeKeywords, takes
from wordclust.classes.clustering import Classes, Clustering
from wordclust.classes.settings import ReadSettings
from wordclust.counts.pairs import Counts
from wordclust.counts.sources import as_counts
from wordclust.methods.settings import ClusterSettings
from wordclust.report.inspect import Inspection, inspect
from wordclust.report.settings import InspectSettings, LinkSettings, TreeSettings
from wordclust.report.trees import newick, terminal_tree, tree_note
from wordclust.runtime.errors import Flag, InputError, notices, suggest
from wordclust.runtime.files import PathLike, write_file, write_text
from wordclust.runtime.parallel import serial_blas
from wordclust.text.corpus import as_corpus
from wordclust.text.settings import UNCUT, TextSettings, TokenSettings
from wordclust.text.sources.arguments import Source, as_source, check_apart

_PICTURES, _PAGES, _NEWICK = ("svg", "png", "pdf"), ("html", "htm"), ("nwk", "newick")
_CLASS_FILES = ("json", "tsv", "csv", "paths")


@takes(TextSettings, ReadSettings, TreeSettings, LinkSettings)
def draw_tree(
    classes: Classes | None = None,
    output: PathLike | None = None,
    *,
    corpus: Source = None,
    words: str | Iterable[str] | None = None,
    **settings: Unpack[TreeKeywords],
) -> str | None:
    """Draw the dendrogram above some classes, or of a few chosen words.

    Parameters:
        classes: a `Clustering` or a class file. Leave it out to give `words`.
        output: a file that ends in .html, .svg, .png, .pdf or .nwk; or in .csv, .tsv, .paths or .json, for the classes.
        corpus: the text. It gives vectors to `words`, and a rebuilt tree to classes that have none. NAME.json needs
            no text.
        words: the words to link by `method`, as a list or parted by commas.
        settings: what to show, by `word`, `leaves` and `width`; how to link `words`; and how to read the text.

    Returns:
        The tree as text, or None if it was written to `output`.

    Example:
        >>> wordclust.draw_tree(wordclust.cluster("weekdays", k=10), "tree.html")
        >>> text = wordclust.draw_tree(corpus="weekdays", words="monday,friday,paris,rome", method="single")
    """
    corpus = as_source(corpus)
    if output is not None:
        _tree_format(output)
        check_apart(output, classes, corpus)
    if words is None:
        drawn, remark = _classes_to_draw(classes, corpus, settings)
    elif classes is not None or corpus is None:
        raise InputError(
            "chosen words are linked by their contexts in a text: give ", Flag("corpus"), ", and no classes"
        )
    else:
        wanted = ClusterSettings.take(vars(LinkSettings.take(settings)))
        if wanted.commonest:
            raise InputError(Flag("words"), " and ", Flag("commonest"), " both choose the words: give one of them")
        drawn, remark = link_words(as_counts(corpus, settings, wanted.needed_window), word_list(words), wanted), ""
        settings.setdefault("leaves", drawn.k)
    shown = TreeSettings.take(settings)
    if shown.width and (output is None or _tree_format(output) not in _PICTURES):
        raise InputError(Flag("width"), " is for pictures: give ", Flag("output"), " a .pdf, .svg or .png file")
    if output is None:
        return "".join(terminal_tree(drawn, shown))
    if is_class_file(output):
        drawn.save(output)
    else:
        _write_tree(drawn, output, shown, remark)
    return None


@takes(TokenSettings, ReadSettings, InspectSettings)
def inspect_word(classes: Classes, word: str, corpus: Source = None, **settings: Unpack[InspectKeywords]) -> Inspection:
    """Show why a word is in its class.

    Parameters:
        classes: a `Clustering` or a class file.
        word: any word. One that the classes lack gets the class that its spelling suggests.
        corpus: the text, which gives the runner-up, the contexts and the lines.
        settings: `top`, the length of each list, and how to read the file and the text.

    Returns:
        An `Inspection`, to print or to read field by field.

    Example:
        >>> found = wordclust.inspect_word(wordclust.cluster("weekdays", k=10), "paris", "weekdays")
        >>> found.count, sorted(found.word_class.words)
        (7, ['lima', 'oslo', 'paris', 'rome'])
    """
    corpus = as_source(corpus)
    if not isinstance(word, str) or not word.strip():
        raise InputError(f"there is no word to inspect in {word!r:.60}: give one word")
    read = _as_typed(classes, settings)
    every_word = read.text_settings(settings, corpus) | UNCUT
    text = None if corpus is None else as_corpus(corpus, every_word)
    found = inspect(read, word, text, InspectSettings.take(settings).top)
    if found.guessed and not found.count:
        notices.warning("%r is in no class: %s", word, suggest(word, read.words, "its class is a guess"))
    return found


def is_class_file(output: PathLike) -> bool:
    """Whether `draw_tree` writes the classes themselves under this name, and not a tree of them."""
    return _tree_format(output) in _CLASS_FILES


def word_list(words: str | Iterable[str]) -> list[str]:
    """The words of a list, or of a string that parts them by commas. The comma itself is a word where it stands alone.

    So "a,b", "a, b" and "a b" are two words, and "a,,,b" and "a , b" are three.
    """
    if not isinstance(words, str):
        return [str(word) for word in words]
    found: list[str] = []
    for piece in words.replace(",,,", " , ").split():
        found += [piece] if piece == "," else filter(None, piece.split(","))
    return found


def rows_of(words: Iterable[str], known: list[str], settings: TextSettings) -> list[int]:
    """Where each distinct word is in `known`. Refuses words that are not there."""
    rows = {word: row for row, word in enumerate(known)}
    wanted = dict.fromkeys(word if word in rows else settings.normalize(word) for word in words)
    if missing := [word for word in wanted if word not in rows]:
        others = f" (nor {', '.join(map(repr, missing[1:6]))})" if missing[1:] else ""
        raise InputError(f"the text has no word {missing[0]!r}{others}: {suggest(missing[0], known, 'leave it out')}")
    return [rows[word] for word in wanted]


def link_words(counts: Counts, words: list[str], settings: ClusterSettings) -> Clustering:
    """The textbook tree of these words. Their vectors come from the whole text, and each word counts once."""
    from wordclust.methods import divisive, linkage
    from wordclust.methods.fitting import as_points
    from wordclust.methods.limits import MOST_CLASSES
    from wordclust.vectors.space import build_vectors

    known = counts.vocabulary.words[1:]
    rows = rows_of(words, known, counts.settings)
    if not 2 <= len(rows) <= MOST_CLASSES:
        raise InputError(
            f"a tree takes 2 to {MOST_CLASSES:,} different words, not {len(rows):,}: give ", Flag("words", "a,b,c")
        )
    fit = divisive.fit if settings.method == "divisive" else linkage.fit
    with serial_blas():
        points = as_points(build_vectors(counts, settings), settings)[rows]
        found = fit(points, np.ones(len(rows)), len(rows), settings)
    chosen, frequencies = [known[row] for row in rows], counts.vocabulary.counts[1:][rows]
    return Clustering(
        chosen, found.labels, settings.method, frequencies, given_tree=found.tree, settings=counts.settings
    )


def _as_typed(classes: Classes, settings: Mapping[str, Any]) -> Clustering:
    """The classes, looking a word up in the letter case that `settings` ask for."""
    read = as_classes(classes, settings)
    case = {name: settings.get(name, False) for name in ("lowercase", "uppercase")}
    return replace(read, settings=replace(read.settings, **case)) if any(case.values()) else read


def _classes_to_draw(classes: Classes | None, corpus: Source, settings: Mapping[str, Any]) -> tuple[Clustering, str]:
    """The classes over the corpus, if there is one, and a remark on how that changed them."""
    if classes is None:
        raise InputError("there is nothing to draw: give a class file, or ", Flag("corpus"), " and ", Flag("words"))
    if unused := LinkSettings.select(settings):
        raise InputError(
            Flag(next(iter(unused))), " is for chosen words, and classes have their own tree: leave it out"
        )
    read = _as_typed(classes, settings)
    if corpus is None:
        return read, ""
    drawn = over_corpus(read, corpus, settings)
    if remark := _changes(read, drawn):
        notices.warning("%s", remark)
    return drawn, remark


def _changes(read: Clustering, drawn: Clustering) -> str:
    """How the classes that are `drawn` over a corpus differ from those that were `read`, or "" if they do not."""
    unlisted = read.positions(drawn.words) < 0
    kept = drawn.positions(read.words) >= 0
    sentences = []
    if not kept.all():
        emptied = read.k - len(np.unique(read.labels[kept]))
        too = f", and so are {emptied:,} of the {read.k:,} classes" if emptied else ""
        sentences.append(f"The corpus lacks {np.sum(~kept):,} of the {len(read):,} words, which are left out{too}.")
    if unlisted.any():
        homes = np.unique(drawn.labels[unlisted])
        is_new = not np.isin(homes, drawn.labels[~unlisted]).all()
        where = f"form the extra class {drawn.names[homes[0]]!r}" if is_new else "join classes that were there"
        sentences.append(f"The classes lack {unlisted.sum():,} of the corpus's {len(drawn):,} words, which {where}.")
    return " ".join(sentences)


def _tree_format(path: PathLike) -> str:
    format = Path(path).suffix[1:].lower()
    if format not in (*_PICTURES, *_PAGES, *_NEWICK, *_CLASS_FILES):
        endings = ".html, .svg, .png, .pdf or .nwk, or for the classes in .csv, .tsv, .paths or .json"
        raise InputError(f"cannot tell a tree's format from {path}: end it in {endings}")
    return format


def _write_tree(classes: Clustering, path: PathLike, settings: TreeSettings, remark: str = "") -> None:
    """`remark` is printed on a page or a picture."""
    if note := tree_note(classes):
        notices.info("%s", note)
    format = _tree_format(path)
    if format in _NEWICK:
        write_text(path, "".join(newick(classes)))
    elif format in _PAGES:
        from wordclust.report.pages import explorer_page

        write_text(path, explorer_page(classes, settings.word, remark))
    else:
        from wordclust.report.plots.canvas import render, styled
        from wordclust.report.plots.words import dendrogram

        picture = render(styled(lambda: dendrogram(classes, settings, remark)), format)
        with write_file(path) as stream:
            stream.write(picture)
