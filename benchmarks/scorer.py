"""One scorer for every tool's classes. It shares no code with wordclust."""

import math
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path


def read_classes(path: Path, bits_first: bool) -> dict[str, str]:
    rows = (line.split("\t") for line in path.read_text("utf-8").splitlines())
    return {row[1]: row[0] for row in rows} if bits_first else {row[0]: row[1] for row in rows}


def ami(classes: dict[str, str], corpus: Path) -> float:
    """In bits. Words that a cut-off left out take the class of <unk>."""
    pairs: Counter[tuple[str, str]] = Counter()
    unknown = classes.get("<unk>", "unknown")
    with corpus.open(encoding="utf-8") as lines:
        for words in filter(None, map(str.split, lines)):
            pairs.update(pairwise(["boundary", *(classes.get(word, unknown) for word in words), "boundary"]))
    sizes: Counter[str] = Counter()
    for (first, _), count in pairs.items():
        sizes[first] += count
    total = pairs.total()
    return sum(n / total * math.log2(n * total / (sizes[c] * sizes[d])) for (c, d), n in pairs.items())


def many_to_one(classes: dict[str, str], tagged: Path) -> float:
    tags: dict[str | None, Counter[str]] = defaultdict(Counter)
    for token in tagged.read_text("utf-8").split():
        word, _, tag = token.rpartition("/")
        tags[classes.get(word)][tag] += 1
    return sum(max(counts.values()) for counts in tags.values()) / sum(counts.total() for counts in tags.values())
