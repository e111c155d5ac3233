"""Exchange from existing classes. It takes in the text's new words, and keeps the words that the text lacks.

A class that carries on keeps its label, its name or number and, if all carry on, its bit string. Words that were
pinned in the old classes stay pinned.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from wordclust.classes.assignment import Assignment, number_the_rest
from wordclust.classes.clustering import Clustering
from wordclust.classes.files.write import written_names
from wordclust.classes.metrics import best_matches, contingency
from wordclust.classes.spelling import fit_guesser
from wordclust.counts.pairs import Counts
from wordclust.methods.driver import found_with, over_text
from wordclust.methods.exchange import improve
from wordclust.methods.limits import check_size
from wordclust.methods.partition import Partition
from wordclust.methods.pins import as_spelled, pin_labels, with_absent_words
from wordclust.methods.settings import METHODS, ClusterSettings
from wordclust.methods.steps import as_cut, spelled
from wordclust.runtime.errors import Flag, InputError, notices

_LEADING_WORDS = 3  # the commonest of a class, by which messages and `score` call it
_LIGHT_CLASSES = 0.1  # the share of the found classes that a class of pinned words must outweigh, to be open to others


def continue_from(
    start: Clustering, counts: Counts, settings: ClusterSettings, pins: Assignment | None = None
) -> Clustering:
    """Classes for the words of both `start` and the text. New words first go where they fit best."""
    if not METHODS[settings.method].resumes:
        raise InputError(Flag("init"), f" starts exchange, not {settings.method}: leave out ", Flag("method"))
    if settings.commonest:
        raise InputError(Flag("init"), " keeps all its words and adds the text's: leave out ", Flag("commonest"))
    words, frequencies = counts.vocabulary.words[1:], counts.vocabulary.counts[1:]
    start.cover(words, frequencies)
    pins = pins and as_spelled(pins, words, counts.settings)
    old = _corrected(start, pins, counts) if pins else start
    pinned = tuple(dict.fromkeys([*start.pinned, *(pins or ())]))
    if pins and (moved := [word for word in start.pinned if old[word] != start[word]]):
        notice = "%s moves %d words that %s had pinned elsewhere, such as %r"
        notices.warning(notice, pins.title, len(moved), start.title, moved[0])
    partition, heirs, successors = _exchange(old, pinned, counts, settings)

    # The words that the text lacks follow their class. If it is gone, spelling places them.
    absent = np.setdiff1d(np.arange(len(old)), old.positions(words))
    extra = [old.words[i] for i in absent.tolist()]
    labels = np.concatenate([partition.labels, successors[old.labels[absent]]])
    if len(homeless := np.flatnonzero(labels < 0)):
        every = [*words, *extra]
        labels[homeless] = fit_guesser(every, labels).guess([every[i] for i in homeless.tolist()])

    # The new classes take the old ones' order and names, and their bit strings too if all of them carry on.
    order, names = _inherit(heirs, int(labels.max()) + 1, written_names(old))
    labels = np.argsort(order)[labels]
    paths = _lasting_paths(start) if len(order) == start.k == old.k and (heirs >= 0).all() else None
    is_named_by_paths = paths and old.given_names is None and start.given_paths
    classes = over_text(replace(partition, labels=labels[: len(words)]), counts, "exchange")
    classes = replace(
        with_absent_words(classes, extra, labels[len(words) :]),
        given_names=None if is_named_by_paths else names,
        given_paths=paths,
        pinned=pinned,
        steps=("spelling",) if settings.spelling else (),
        found_with=found_with(settings, len(order)) | {"init": True},
    )
    # A cut keeps apart the classes of this run's pins, and the named ones among those of earlier pins.
    apart = [word for word in pinned if classes.chosen_names[classes[word]] or word in (pins or ())]
    return as_cut(classes, settings, apart)


def _corrected(start: Assignment, pins: Assignment, counts: Counts) -> Assignment:
    """Existing classes with the pinned words moved or added. A class that this leaves empty keeps its label.

    A name or number that `start` has means that class, in any letter case. A new name is a new class, unless
    `_claims` gives it an old one.
    """
    words = [*start.words, *compress(pins.words, start.positions(pins.words) < 0)]
    names, wanted = list(start.names), pin_labels(pins, words)
    # Of several classes that fit a name, the first one with exactly that name wins.
    in_any_case = {name.casefold(): label for label, name in enumerate(names) if name not in pins.names}
    exactly = {name: label for label, name in reversed(list(enumerate(names)))}
    homes = np.array([exactly.get(name, in_any_case.pop(name.casefold(), -1)) for name in pins.names])

    claims = _claims(start, wanted[: len(start)], pins.k, counts)
    claims[homes >= 0], claims[:, homes[homes >= 0]] = 0, 0
    for pin, label in enumerate(best_matches(claims).tolist()):
        if label >= 0:
            notices.info("class %s is now called %s", names[label], pins.names[pin])
            homes[pin], names[label] = label, pins.names[pin]
        elif homes[pin] < 0:
            notices.info("%s is a new class", pins.names[pin])
            homes[pin] = len(names)
            names.append(pins.names[pin])
    labels = np.where(wanted >= 0, homes[wanted], np.resize(start.labels, len(words)))
    return Assignment(words, labels, start.title, given_names=names)


def _claims(start: Assignment, wanted: np.ndarray, names: int, counts: Counts) -> np.ndarray:
    """(names, classes): the tokens of each class that are pinned to each name, or 0 if the name may not go to it.

    It may if it has most of the class's tokens or, where the class has no name yet, one of its commonest words.
    """
    tokens = np.append(counts.vocabulary.counts, 0)[[counts.vocabulary.ids.get(word, -1) for word in start.words]] + 1
    table, held = np.zeros((names, start.k)), wanted >= 0
    np.add.at(table, (wanted[held], start.labels[held]), tokens[held])
    allowed = 2 * table > np.bincount(start.labels, tokens, start.k)
    for label, members in enumerate(replace(start, counts=tokens).members):
        if start.chosen_names[label] is None:
            leading = wanted[start.positions(members[:_LEADING_WORDS])]
            allowed[leading[leading >= 0], label] = True
    return np.where(allowed, table, 0)


def _exchange(
    old: Assignment, pinned: tuple[str, ...], counts: Counts, settings: ClusterSettings
) -> tuple[Partition, np.ndarray, np.ndarray]:
    """New classes of the text's words, and for each old class its heir and its successor among them, or -1.

    An old class carries on as its heir, and no two have the same one. Its successor is that heir or, if it has none,
    the class that took most of its tokens.
    """
    words, frequencies = counts.vocabulary.words[1:], counts.vocabulary.counts[1:]
    places = old.positions(words)
    is_pinned = np.fromiter(map(set(pinned).__contains__, words), bool, len(words))
    closed = _in_closed_class(old, places, frequencies, is_pinned)

    # Exchange sees only the open classes that have a word in the text. The others stay as they are, if k leaves room.
    seen = counts.among(np.flatnonzero(~closed) + 1, pooled=True) if closed.any() else counts
    labels, listed = np.full(np.count_nonzero(~closed), -1), places[~closed] >= 0
    active, labels[listed] = np.unique(old.labels[places[~closed][listed]], return_inverse=True)
    held = np.unique(old.classify(pinned))
    kept, searched = _share_out(np.unique(old.labels), active, held, len(labels), settings)
    if searched >= len(active):  # No class has to go, so each that has a name can be held too.
        held = np.union1d(held, [label for label, name in enumerate(old.chosen_names) if name])
    fixed = _fixed_words(labels, is_pinned[~closed], np.flatnonzero(np.isin(active, held)))
    partition = improve(seen.bigrams, labels, searched, settings, fixed)
    if settings.spelling:
        partition = spelled(replace(partition, pinned=fixed), seen, settings)
    new_labels = np.full(len(words), -1)
    used, new_labels[~closed] = np.unique(partition.labels, return_inverse=True)
    if (found := len(used)) < searched:
        notices.warning("the pins leave words for %d classes, not %d", found + len(kept), searched + len(kept))

    # An old class carries on as the new one that it shares most tokens with, or that has its fixed words.
    weights = np.where(fixed, frequencies.sum(), frequencies[~closed])
    shared = contingency(labels[listed], new_labels[~closed][listed], weights[listed])
    heirs = np.full(old.k, -1)
    heirs[active], heirs[kept] = best_matches(shared), found + np.arange(len(kept))
    new_labels[closed] = heirs[old.labels[places[closed]]]
    successors = heirs.copy()
    successors[active] = np.where(heirs[active] >= 0, heirs[active], shared.argmax(axis=1).ravel())
    return replace(partition, labels=new_labels), heirs, successors


def _in_closed_class(old: Assignment, places: np.ndarray, frequencies: np.ndarray, pinned: np.ndarray) -> np.ndarray:
    """A mask of the text's words whose class has only pinned words, and fewer tokens than nearly every other class.

    To exchange such a class is a spare one, so `the` would gain by moving into a new class that held only `often`.
    """
    labels, listed = old.labels[places], places >= 0
    tokens = np.bincount(labels[listed], frequencies[listed], old.k)
    is_open = np.bincount(labels[listed & ~pinned], minlength=old.k) > 0
    is_closed = ~is_open & (tokens < (np.quantile(tokens[is_open], _LIGHT_CLASSES) if is_open.any() else 0))
    if names := [old.names[label] for label in np.flatnonzero(is_closed & (tokens > 0))]:
        notices.info("too few tokens are pinned to %s for other words to join", ", ".join(names))
    return np.asarray(listed & is_closed[labels])


def _fixed_words(labels: np.ndarray, pinned: np.ndarray, held: np.ndarray) -> np.ndarray:
    """A mask of the words that may not move: the `pinned` ones, and the commonest other word of each `held` class.

    Without that word, a class could drift away from its name, or from a word that was moved to it.
    """
    fixed = pinned.copy()
    free = np.flatnonzero(~fixed & np.isin(labels, held))
    fixed[free[np.unique(labels[free], return_index=True)[1]]] = True
    return fixed


def _lasting_paths(start: Clustering) -> list[str] | None:
    """The bit strings that the classes came with, unless some class has none or their tree predates corrections."""
    if start.given_tree is None and start.given_paths is None:
        return None
    is_outdated = start.given_tree is not None and start.given_tree.edited
    return None if is_outdated or not all(start.paths) else start.paths


def _share_out(
    labels: np.ndarray, active: np.ndarray, held: np.ndarray, words: int, settings: ClusterSettings
) -> tuple[np.ndarray, int]:
    """The classes without a word in the text that are kept, and how many more to search for. Pins hold the `held`."""
    k, idle = settings.k or len(labels), np.setdiff1d(labels, active)
    kept = np.intersect1d(idle, held)
    room = max(k - len(active) - len(kept), 0)
    kept = np.union1d(kept, np.setdiff1d(idle, held)[:room])
    if k < (least := len(kept) + max(len(np.intersect1d(active, held)), 1)):
        raise InputError(f"k is {k:,}, and the pins need {least:,} classes: choose a larger ", Flag("k"))
    if k > (most := len(kept) + words):
        cause = f"k is {k:,}, and these classes and this text can make only {most:,}"
        raise InputError(f"{cause}: choose a smaller ", Flag("k"))
    return kept, check_size(words, ClusterSettings(k=k - len(kept)))


def _inherit(heirs: np.ndarray, k: int, old_names: list[str]) -> tuple[np.ndarray, list[str]]:
    """The k new classes in the order of the old ones that they are `heirs` of, and their names."""
    others = iter(np.setdiff1d(np.arange(k), heirs).tolist())  # which fill the gaps first
    slots = [
        (heir, name) if heir >= 0 else (next(others, -1), None) for heir, name in zip(heirs, old_names, strict=True)
    ]
    slots = [slot for slot in slots if slot[0] >= 0] + [(label, None) for label in others]
    return np.array([label for label, _ in slots]), number_the_rest([name for _, name in slots])
