"""Measure wordclust beside its peers, and print Markdown tables. results/README.md describes the corpora.

    python -m benchmarks CORPORA [SUITE ...]

CORPORA is a folder of NAME.train.txt, NAME.valid.txt and NAME.test.txt. Peers are found on PATH. A missing peer or
corpus is named, and its rows are left out.
"""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

import wordclust
from benchmarks.measure import Bench

SUITES = ("classes", "libraries", "models", "commands", "scale")

parser = argparse.ArgumentParser(
    "python -m benchmarks", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
)
parser.add_argument("corpora", type=Path, help="the folder; ptb is written there if it is missing")
parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)} (default: all)")
parser.add_argument("--figures", type=Path, default=Path("results/benchmarks"), help="the folder for plots")
arguments = parser.parse_args()
if unknown := set(arguments.suites) - set(SUITES):
    parser.error(f"there is no suite {unknown.pop()}")

arguments.corpora.mkdir(parents=True, exist_ok=True)
for part in ("train", "valid", "test"):
    if not (path := arguments.corpora / f"ptb.{part}.txt").exists():
        path.write_text("".join(" ".join(words) + "\n" for words in wordclust.read_corpus(f"ptb:{part}")), "utf-8")
for suite in arguments.suites or SUITES:
    with tempfile.TemporaryDirectory() as scratch:
        import_module(f"benchmarks.{suite}").run(Bench(arguments.corpora.resolve(), Path(scratch), arguments.figures))
