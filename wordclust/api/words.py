"""Looking at words: their tree, and why one is in its class."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

from wordclust.api.classes import Classes, as_classes
from wordclust.api.keywords import takes
from wordclust.api.signatures import InspectKeywords, TreeKeywords
from wordclust.classes.clustering import Clustering
from wordclust.classes.settings import ReadSettings
from wordclust.counts.sources import as_counts
from wordclust.methods.settings import ClusterSettings
from wordclust.report.inspect import Inspection, inspect
from wordclust.report.settings import InspectSettings, LinkSettings, TreeSettings
from wordclust.report.trees.words import link_words, word_list
from wordclust.report.trees.write import changes, terminal_tree, tree_format, write_tree
from wordclust.runtime.errors import InputError, notices, suggest
from wordclust.runtime.files import PathLike
from wordclust.text.corpus import as_corpus
from wordclust.text.paths import check_apart
from wordclust.text.settings import UNCUT, TextSettings, TokenSettings
from wordclust.text.sources.arguments import Source, as_source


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
        output: a file that ends in .html, .svg, .png, .pdf or .nwk.
        corpus: the text. It gives vectors to `words`, and counts and a tree to a class file without bit strings.
        words: the words to link by `method`, as a list or parted by commas.
        settings: what to show, by `word` and `leaves`; how to link `words`; and how to read the text.

    Returns:
        The tree as text, or None if it was written to `output`.

    Example:
        >>> wordclust.draw_tree(wordclust.cluster("weekdays", k=10), "tree.html")
        >>> text = wordclust.draw_tree(corpus="weekdays", words="monday,friday,paris,rome", method="single")
    """
    corpus = as_source(corpus)
    if output is not None:
        tree_format(output)
        check_apart(output, classes, corpus)
    if words is None:
        drawn, remark = _classes_to_draw(classes, corpus, settings)
    elif classes is not None or corpus is None:
        raise InputError("--words are linked by their contexts in a text: give --corpus, and no classes")
    else:
        wanted = ClusterSettings.take(vars(LinkSettings.take(settings)))
        drawn, remark = link_words(as_counts(corpus, settings, wanted.window), word_list(words), wanted), ""
        settings.setdefault("leaves", drawn.k)
    shown = TreeSettings.take(settings)
    if output is None:
        return "".join(terminal_tree(drawn, shown))
    write_tree(drawn, output, shown, remark)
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
    every_word = read.text_settings(settings) | UNCUT
    text = None if corpus is None else as_corpus(corpus, every_word)
    found = inspect(read, word, text, InspectSettings.take(settings).top)
    if found.guessed and not found.count:
        notices.warning("%r is in no class: %s", word, suggest(word, read.words, "its class is a guess"))
    return found


def _as_typed(classes: Classes, settings: Mapping[str, Any]) -> Clustering:
    """The classes, looking a word up in lower case if `settings` say so."""
    read = as_classes(classes, settings)
    return replace(read, settings=replace(read.settings, lowercase=True)) if settings.get("lowercase") else read


def _classes_to_draw(classes: Classes | None, corpus: Source, settings: Mapping[str, Any]) -> tuple[Clustering, str]:
    """The classes over the corpus, if there is one, and a remark on how that changed them."""
    if classes is None:
        raise InputError("there is nothing to draw: give a class file, or --corpus and --words")
    if unused := LinkSettings.select(settings):
        option = "--" + next(iter(unused)).replace("_", "-")
        raise InputError(f"{option} applies to --words, and classes have their own tree: leave it out")
    read = _as_typed(classes, settings)
    if corpus is None:
        return read, ""
    drawn = read.on(as_counts(corpus, read.text_settings(settings)))
    if remark := changes(read, drawn):
        notices.warning("%s", remark)
    return drawn, remark
