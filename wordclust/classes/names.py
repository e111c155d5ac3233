"""What classes are called. A class has a number, or a name that someone chose, and one file may hold both."""

import re
from collections.abc import Iterable, Sequence
from itertools import count

UNLISTED = "unlisted"  # the class of the words that a file lacks

_NUMBER = re.compile(r"-?[0-9]+")
_GENERATED = re.compile(rf"{_NUMBER.pattern}|_*CLASS-[0-9]+|{UNLISTED}")


def is_number(name: str) -> bool:
    return bool(_NUMBER.fullmatch(name))


def is_chosen(name: str) -> bool:
    """Whether it says something of its class, unlike a number, a bit string or SRILM's `CLASS-7`."""
    return not _GENERATED.fullmatch(name)


def as_token(name: str) -> str:
    """For where spaces part the fields."""
    return name.replace(" ", "_")


def number_the_rest(names: Sequence[str | None]) -> list[str]:
    """`names` with a number for each None: its own place if that is free, or else the next past the last place."""
    taken = set(names)
    spare = (name for name in map(str, count(len(names))) if name not in taken)
    return [name or (next(spare) if str(label) in taken else str(label)) for label, name in enumerate(names)]


def in_label_order(names: Iterable[str]) -> list[str]:
    """Distinct names, so that class n has the label n where the numbers allow it. Other names fill the gaps."""
    ordered = sorted(set(names), key=lambda name: (len(name), name))  # shorter first, which puts numbers in order
    places = [str(label) for label in range(len(ordered))]
    numbers = set(filter(is_number, ordered))
    if not numbers <= set(places):
        return ordered
    others = (name for name in ordered if name not in numbers)
    return [place if place in numbers else next(others) for place in places]


def of_groups(chosen: Sequence[str | None], groups: Sequence[int]) -> list[str]:
    """When class c joins group `groups[c]`, the group is called by the chosen names in it, as in `DAY+MONTH`.

    `DAY+…` has unnamed classes too. A group with no name in it gets a number.
    """
    within: list[dict[str | None, None]] = [{} for _ in range(max(groups) + 1)]
    for name, group in zip(chosen, groups, strict=True):
        within[group][name] = None
    joined = ["+".join(filter(None, names)) for names in within]
    return number_the_rest(
        [f"{name}+…" if name and None in names else name for name, names in zip(joined, within, strict=True)]
    )
