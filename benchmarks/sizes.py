"""The perplexity of ARPA files against their size, on ptb, beside lmplz, pocolm and VariKN. KenLM scores every file."""

import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import find_spec

from matplotlib.axes import Axes

from benchmarks import kenlm_tools
from benchmarks.measure import WORDCLUST, Bench, table
from benchmarks.replacement import read_lines, write_start
from wordclust.report.plots.canvas import COLOURS, new_axes, render, styled

SIZES = (200_000, 860_000, 2_300_000)
_LMPLZ = ((3, "0 1 1"), (3, "0 0 1"), (5, "0 0 1"), (3, "0"), (5, "0"))  # order, and the counts that are pruned
_PRUNED_TEXTS, _PRUNED_TOKENS = ("brown", "french", "talk", "ptb", "sotu"), 200_000
_VARIKN_SCALES = (0.02, 0.002)  # the cost of an entry, which sets the size
_VARIKN = """
import sys, varikn
trainer, scale = varikn.VarigramTrainer(True, False), float(sys.argv[1])
trainer.set_datacost_scale(scale), trainer.set_datacost_scale2(2 * scale), trainer.set_max_order(5)
trainer.initialize("marked.train", 0, 0, 9999999, "marked.valid", "<s>", False, "")
trainer.grow(1)
trainer.write_file("arpa", True)
"""

Point = tuple[int, float]  # entries and perplexity


def run(bench: Bench) -> None:
    if not (kenlm_tools.link_corpus(bench, "ptb") and bench.has("lmplz", "query")):
        return
    curves: dict[str, list[Point]] = defaultdict(list)

    def rows() -> Iterator[list[str]]:
        for tool, command in _commands(bench):
            cost, size = bench.once(command), kenlm_tools.entries(bench.scratch / "arpa")
            perplexity = kenlm_tools.perplexities(bench.once(kenlm_tools.query("arpa", "ptb.test")).output)[0]
            curves[tool].append((size, perplexity))
            yield [tool, f"{size:,}", f"{perplexity:.1f}", f"{cost.seconds:.0f}", f"{cost.megabytes:,.0f}"]

    table(["ptb", "entries", "perplexity", "seconds", "MB"], rows())
    bench.figures.mkdir(parents=True, exist_ok=True)
    (bench.figures / "sizes.png").write_bytes(render(styled(lambda: plot(curves)), "png"))
    table(["pruned 4-gram", "entries", "lmplz", "wordclust"], _pruned(bench))


def _pruned(bench: Bench) -> Iterator[list[str]]:
    """A plain 4-gram of the start of each text, cut down to the entries that lmplz's pruning leaves."""
    for name in _PRUNED_TEXTS:
        if not kenlm_tools.link_corpus(bench, name):
            continue
        write_start(bench.scratch / "start", read_lines(bench.scratch / f"{name}.train"), _PRUNED_TOKENS)
        bench.once(kenlm_tools.lmplz("start", 4, "theirs.arpa", "-S 1G --prune 0 0 1"))
        size = kenlm_tools.entries(bench.scratch / "theirs.arpa")
        bench.once(f"{WORDCLUST} train start --tokenize whitespace --order 4 --ngrams {size} -o ours.arpa")
        outputs = (bench.once(kenlm_tools.query(arpa, f"{name}.test")).output for arpa in ("theirs.arpa", "ours.arpa"))
        yield [name, f"{size:,}", *(f"{kenlm_tools.perplexities(output)[0]:.1f}" for output in outputs)]


def _commands(bench: Bench) -> Iterator[tuple[str, str]]:
    """Each writes the file `arpa`. What they start from is made in between, and is not timed."""
    bench.once(f"{WORDCLUST} train ptb.train --valid ptb.valid --order 5 --ensemble -o model")
    for size in SIZES:
        yield "wordclust", f"{WORDCLUST} export model --ngrams {size} -o arpa"
    for order, pruned in _LMPLZ:
        yield "lmplz", kenlm_tools.lmplz("ptb.train", order, options=f"-S 1G --prune {pruned}")
    if bench.has("train_lm.py"):  # pocolm's scripts folder
        bench.once("mkdir texts && cp ptb.train texts/ptb.txt && cp ptb.valid texts/dev.txt")
        bench.once("train_lm.py --num-words 20000 texts 5 work whole")
        for size in SIZES[:-1]:
            prune = f"prune_lm_dir.py --target-num-ngrams {size} whole pruned{size}"
            yield "pocolm", f"{prune} && format_arpa_lm.py pruned{size} > arpa"
        yield "pocolm", "format_arpa_lm.py whole > arpa"
    if find_spec("varikn"):
        for part in ("train", "valid"):
            lines = (bench.scratch / f"ptb.{part}").read_text("utf-8").splitlines()
            (bench.scratch / f"marked.{part}").write_text("".join(f"<s> {line} </s>\n" for line in lines), "utf-8")
        # KenLM wants tabs, and every n-gram's context listed. Exporting the file unchanged gives both.
        for scale in _VARIKN_SCALES:
            train = shlex.join([sys.executable, "-c", _VARIKN, str(scale)])
            yield "VariKN", f"{train} && mv arpa spaced && {WORDCLUST} export spaced -o arpa"
    else:
        print("missing peer: the varikn package\n")


def plot(curves: dict[str, list[Point]]) -> Axes:
    axes = new_axes(height=3.3)
    axes.set(xscale="log", xlabel="entries in the ARPA file", ylabel="test perplexity, by KenLM")
    axes.set_xticks([2e5, 5e5, 1e6, 2e6], ["200,000", "500,000", "1,000,000", "2,000,000"])
    axes.set_xticks([], minor=True)
    for (tool, points), colour in zip(curves.items(), COLOURS, strict=False):
        axes.plot(*zip(*sorted(points), strict=True), "o-", color=colour, label=tool)
    axes.legend(frameon=False)
    return axes
