"""Language models within a memory budget: ten times the text, pruning its model, and the export of a large ensemble."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import wordclust
from benchmarks import kenlm_tools
from benchmarks.measure import WORDCLUST, Bench, table


def run(bench: Bench) -> None:
    if kenlm_tools.link_corpus(bench, "large"):
        table(["order 5", "seconds", "MB", "file, MB"], _rows(bench))


def _rows(bench: Bench) -> Iterator[list[str]]:
    _write_renamed_copies(bench.scratch / "large.train", 10, bench.scratch / "tenfold")
    train = "train --order 5 -o output"
    for name, command in {
        "`train --memory 1500M`, large": f"{train} large.train --memory 1500M",
        "`train --memory 1500M`, ten renamed copies": f"{train} tenfold --memory 1500M",
        "`export --ngrams 10000000 --memory 2G` of that": "export model --ngrams 10000000 --memory 2G -o output",
        "`train --ensemble --memory 2G`, large": f"{train} large.train --valid large.valid --ensemble --memory 2G",
        "`export --ngrams 5000000 --memory 2G` of that": "export model --ngrams 5000000 --memory 2G -o output",
    }.items():
        cost, output = bench.once(f"{WORDCLUST} {command}"), bench.scratch / "output"
        yield [name, f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}", f"{output.stat().st_size / 1e6:,.0f}"]
        output.replace(bench.scratch / "model")
    if bench.has("query"):
        perplexity = kenlm_tools.perplexities(bench.once(kenlm_tools.query("model", "large.test")).output)[0]
        entries = kenlm_tools.entries(bench.scratch / "model")
        print(f"\nThe last file has {entries:,} entries, and a test perplexity of {perplexity:.1f}.")


def _write_renamed_copies(source: Path, copies: int, path: Path) -> None:
    """Each copy has its words swapped by another random permutation, so that no two share their n-grams."""
    corpus, random = wordclust.read_corpus(source), np.random.default_rng(0)
    words = corpus.vocabulary.words[1:]
    with path.open("w", encoding="utf-8") as stream:
        for _ in range(copies):
            spellings = np.array(["\n", *(f"{words[place]} " for place in random.permutation(len(words)))], object)
            stream.writelines("".join(spellings[ids].tolist()) for ids in corpus.chunks())
