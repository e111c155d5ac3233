"""Text to class file, beside ClusterCat, wcluster and mkcls."""

import shutil
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from matplotlib.axes import Axes

import wordclust
from benchmarks import scorer
from benchmarks.measure import THREADS, WORDCLUST, Bench, table
from wordclust.counts.sources import as_counts
from wordclust.methods.driver import adopt
from wordclust.methods.settings import ClusterSettings
from wordclust.report.plots.canvas import COLOURS, new_panels, render, styled

_OURS = f"{WORDCLUST} cluster {{text}} -k {{k}} --min-count {{least}} --threads {THREADS} -o classes"
TOOLS = {
    "wordclust": _OURS,
    # Spelling gives up AMI on the training text for better figures on new text, so the race for AMI is run without it.
    "wordclust --no-spelling": f"{_OURS} --no-spelling",
    "wordclust --no-spelling --effort fast": f"{_OURS} --no-spelling --effort fast",
    "wordclust --no-spelling --effort best": f"{_OURS} --no-spelling --effort best",
    "wordclust --no-spelling --method brown": f"{_OURS} --no-spelling --method brown --format paths",
    "clustercat": f"clustercat --in {{text}} --classes {{k}} --min-count {{least}} --threads {THREADS} --out classes",
    # It leaves a token cache beside its input, which would flatter a second run.
    "wcluster": f"rm -f *.int *.strdb; wcluster --text {{text}} --c {{k}} --threads {THREADS} --paths classes",
    "mkcls": "mkcls -n2 -c{k} -p{text} -Vclasses opt",
}


class Case(NamedTuple):
    corpus: str
    k: int
    least: int
    skipped: tuple[str, ...]  # these would take hours


CASES = (
    Case("ptb", 200, 1, ()),
    Case("ptb", 1000, 1, ("mkcls",)),
    Case("brown", 50, 1, ()),
    Case("large", 800, 3, ("mkcls", "wcluster", "wordclust --no-spelling --effort best")),
)


def with_spelling(classes: dict[str, str], text: Path, least: int = 1) -> wordclust.Clustering:
    """A peer's classes after the step that ours get by default, as `compare` gives it to any class file."""
    counts = as_counts(text, {"min_count": least})  # `wordclust.count` would keep the rarer words too.
    return adopt(wordclust.read_classes(classes), counts, ClusterSettings()).classes


def run(bench: Bench) -> None:
    tools = [tool for tool in TOOLS if tool.startswith("wordclust") or bench.has(tool)]
    cases = [case for case in CASES if bench.corpus(case.corpus)]
    points: dict[Case, dict[str, tuple[float, float]]] = {case: {} for case in cases}
    tags = bench.corpus("brown", "tagged")
    tagged = tags and Counter(chain.from_iterable(scorer.read_tagged(tags)))

    def perplexity(case: Case, classes: Path | wordclust.Clustering) -> str:
        train, valid, test = (bench.corpus(case.corpus, part) for part in ("train", "valid", "test"))
        model = wordclust.train(train, valid, classes=classes, min_count=case.least)
        return f"{wordclust.evaluate(model, test).perplexity:.1f}"

    def rows() -> Iterator[list[object]]:
        for case in cases:
            text = bench.scratch / f"{case.corpus}.train"
            for tool in (tool for tool in tools if tool not in case.skipped):
                cost = bench.cost(TOOLS[tool].format(text=text.name, k=case.k, least=case.least))
                path = shutil.copy(bench.scratch / "classes", bench.scratch / "kept")
                classes = scorer.read_classes(path, bits_first=tool == "wcluster" or "brown" in tool)
                points[case][tool] = cost.seconds, scorer.ami(classes, text)
                spelled = None if tool.startswith("wordclust") else with_spelling(classes, text, case.least)
                yield [
                    f"{case.corpus}, {case.k}",
                    f"`{tool}`",
                    f"{points[case][tool][1]:.3f}",
                    perplexity(case, path),
                    "" if spelled is None else perplexity(case, spelled),
                    f"{scorer.many_to_one(classes, tagged):.1%}" if tagged and case.corpus == "brown" else "",
                    f"{cost.seconds:.2f}",
                    f"{cost.megabytes:,.0f}",
                ]

    measures = ["AMI", "perplexity", "after our spelling", "many-to-one", "seconds", "MB"]
    table(["corpus, k", "tool", *measures], rows(), left=2)
    bench.figures.mkdir(parents=True, exist_ok=True)
    (bench.figures / "peers.png").write_bytes(render(styled(lambda: _plot(points)), "png"))


def _plot(points: dict[Case, dict[str, tuple[float, float]]]) -> Axes:
    """AMI against time: `wordclust --no-spelling` in blue, and its peers in orange."""
    panels = new_panels(len(points), height=1.5, width=6)
    for axes, (case, tools) in zip(panels, points.items(), strict=True):
        axes.set(title=f"{case.corpus}, k = {case.k}", xscale="log", xlabel="seconds", ylabel="AMI (bits)")
        axes.xaxis.set_major_formatter("{x:g}")
        for tool, point in tools.items():
            if tool == "wordclust":
                continue
            colour = COLOURS[not tool.startswith("wordclust")]
            axes.plot(*point, "o", color=colour)
            label = tool.split()[-1].replace("--no-spelling", "normal")
            axes.annotate(label, point, (6, 0), textcoords="offset points", va="center", size=8.5, color=colour)
        axes.margins(0.17)
    return axes
