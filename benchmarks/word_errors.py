"""Word error rates in two recognizers, with wordclust's ARPA file and with a usual one. All the speech is synthetic."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
from nltk import edit_distance
from scipy.stats import bootstrap

from benchmarks import kenlm_tools
from benchmarks.corpora import Sentence
from benchmarks.measure import WORDCLUST, Bench, table
from benchmarks.recognizers import Ctc, Sphinx, pronounced_words, speak

_SPHINX_TEST, _CTC_TEST, _CTC_VALID = 300, 200, 50  # sentences that are spoken
_LENGTHS = range(5, 21)  # their words
# Each pair is the weight of the language model, and the bonus for a word.
_CTC_WEIGHTS = list(product((1.0, 1.5, 2.0, 2.5, 3.0, 4.0), (-6.0, -4.0, -2.0, 0.0, 2.0, 4.0)))
_WORD = re.compile(r"[a-z][a-z']*")


@dataclass(frozen=True)
class Task:
    name: str
    label: str
    texts: tuple[str, ...]
    baseline: str  # a command that writes theirs.arpa
    arguments: str  # of wordclust train

    def files(self, bench: Bench) -> tuple[Path, Path]:
        return bench.scratch / f"{self.name}-baseline.arpa", bench.scratch / f"{self.name}-wordclust.arpa"


# Adaptation is usually done by interpolating two files, with weights that are fitted on validation text.
_INTERPOLATED = (
    f"{kenlm_tools.lmplz('talk.train.words', 3, 'a.arpa')} && {kenlm_tools.lmplz('written.words', 3, 'b.arpa')} && "
    f"{WORDCLUST} mix a.arpa b.arpa --valid talk.valid.words -o theirs.arpa"
)
TASKS = (
    Task(
        "brown",
        "brown, against lmplz",
        ("written",),
        kenlm_tools.lmplz("written.words", 3, "theirs.arpa"),
        "written.words",
    ),
    Task(
        "talk",
        "talk, against interpolation",
        ("talk.train", "written"),
        _INTERPOLATED,
        "talk.train.words --background written.words --valid talk.valid.words",
    ),
)


def run(bench: Bench) -> None:
    if not bench.has("flite", "lmplz", "build_binary"):
        return
    if not (bench.corpus("written", "") and all(kenlm_tools.link_corpus(bench, task.name) for task in TASKS)):
        return
    for task in TASKS:
        _train(bench, task)
    folder = bench.corpora / "speech"
    columns = ["words", "baseline", "wordclust", "difference", "95% interval", "fewer errors"]
    table(["pocketsphinx", *columns], _in_pocketsphinx(bench, folder))
    if all(map(find_spec, ("flashlight", "torch", "transformers"))):
        table(["wav2vec 2.0", *columns, "LM weight", "word score"], _in_ctc(bench, folder))
    else:
        print("missing peer: for the CTC decoder, pip install flashlight-text torch transformers\n")
    table(["text", "file", "entries", "pocketsphinx, MB", "KenLM's trie", "probing"], _sizes(bench), left=2)


def write_words(bench: Bench, text: str) -> Path:
    """Write TEXT.words, which has only what is said. Every tool gets these words, which are made without any."""
    lines, path = (bench.scratch / text).read_text("utf-8").splitlines(), bench.scratch / f"{text}.words"
    path.write_text("".join(" ".join(words) + "\n" for words in map(_WORD.findall, lines) if words), "utf-8")
    return path


def _train(bench: Bench, task: Task) -> None:
    for text in (*task.texts, f"{task.name}.valid"):
        write_words(bench, text)
    theirs, ours = task.files(bench)
    bench.once(f"{task.baseline} && mv theirs.arpa {theirs.name}")
    bench.once(f"{WORDCLUST} train {task.arguments} --order 3 --ensemble -o {ours.name}")


def _sentences(text: Path, count: int) -> list[Sentence]:
    """A sample of those with no digit and no word that CMUdict lacks. Words that training never saw stay in."""
    pronounced = pronounced_words()
    lines = dict.fromkeys(line for line in text.read_text("utf-8").splitlines() if not re.search(r"\d", line))
    usable = [words for words in map(_WORD.findall, lines) if len(words) in _LENGTHS and pronounced.issuperset(words)]
    random.Random(0).shuffle(usable)
    return usable[:count]


def _in_pocketsphinx(bench: Bench, folder: Path) -> Iterator[list[str]]:
    for task in TASKS:
        test = _sentences(bench.scratch / f"{task.name}.test", _SPHINX_TEST)
        heard = (Sphinx(arpa, folder).transcribe(speak(test, folder)) for arpa in task.files(bench))
        yield [task.label, *_comparison(test, *heard)]


def _in_ctc(bench: Bench, folder: Path) -> Iterator[list[str]]:
    for task in TASKS:
        test = _sentences(bench.scratch / f"{task.name}.test", _CTC_TEST)
        texts = ((bench.scratch / f"{text}.words").read_text("utf-8") for text in task.texts)
        words = sorted(set(" ".join(texts).split()))
        recognizers = [Ctc(arpa, folder, words) for arpa in task.files(bench)]
        weights = _tuned(recognizers, _sentences(bench.scratch / f"{task.name}.valid", _CTC_VALID), folder)
        heard = (recognizer.transcribe(speak(test, folder), *weights) for recognizer in recognizers)
        yield [task.label, *_comparison(test, *heard), *(f"{weight:g}" for weight in weights)]


def _tuned(recognizers: Sequence[Ctc], valid: Sequence[Sentence], folder: Path) -> tuple[float, float]:
    """The weights with the fewest errors for both files together. A pair for each would add the luck of tuning."""
    recordings = speak(valid, folder)

    def errors(weights: tuple[float, float]) -> int:
        return sum(_errors(valid, recognizer.transcribe(recordings, *weights)).sum() for recognizer in recognizers)

    return min(_CTC_WEIGHTS, key=errors)


def _errors(said: Sequence[Sentence], heard: Sequence[Sentence]) -> np.ndarray:
    """Each sentence's substitutions, insertions and deletions."""
    return np.array([edit_distance(*pair) for pair in zip(said, heard, strict=True)])


def _comparison(said: Sequence[Sentence], theirs: Sequence[Sentence], ours: Sequence[Sentence]) -> list[str]:
    """Both rates, and their difference in points, with its interval from a paired bootstrap over sentences."""
    lengths = np.array([len(words) for words in said])
    their_errors, our_errors = _errors(said, theirs), _errors(said, ours)

    def rate(errors: np.ndarray, words: np.ndarray, axis: int = -1) -> np.ndarray:
        return 100 * errors.sum(axis) / words.sum(axis)

    difference = our_errors - their_errors
    low, high = bootstrap((difference, lengths), rate, paired=True, random_state=0).confidence_interval
    return [
        f"{lengths.sum():,}",
        f"{rate(their_errors, lengths):.1f}",
        f"{rate(our_errors, lengths):.1f}",
        f"{rate(difference, lengths):+.1f}",
        f"{low:+.1f} to {high:+.1f}",
        f"{-difference.sum() / their_errors.sum():.1%}",
    ]


def _sizes(bench: Bench) -> Iterator[list[str]]:
    for task in TASKS:
        for tool, arpa in zip(("baseline", "wordclust"), task.files(bench), strict=True):
            sizes = [Sphinx(arpa, bench.scratch).built_bytes()]
            for structure in ("trie", "probing"):
                bench.once(f"build_binary {structure} {arpa.name} built")
                sizes.append((bench.scratch / "built").stat().st_size)
            yield [task.label, tool, f"{kenlm_tools.entries(arpa):,}", *(f"{size / 1e6:.1f}" for size in sizes)]
