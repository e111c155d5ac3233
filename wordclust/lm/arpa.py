"""ARPA files, and the SRILM classes that go with an ARPA file over class names.

An interpolated model is exactly a back-off model whose listed probabilities already hold their lower orders' shares.
"""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from wordclust.classes.formats import srilm_lines, srilm_names
from wordclust.counts.ngrams import Ngrams
from wordclust.lm.chain import Chain, ngram_steps
from wordclust.lm.mixture import Mixture
from wordclust.lm.settings import ExportSettings
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import COMPRESSED, PathLike, check_companion, write_compressible, write_text
from wordclust.runtime.parallel import blocks
from wordclust.runtime.progress import progress
from wordclust.text.batch import BOUNDARY, END, START, UNKNOWN
from wordclust.text.vocabulary import Vocabulary

_NEVER = -99


def _classes_path(path: PathLike) -> str:
    """model.arpa and model.arpa.gz both have model.classes beside them."""
    name = Path(path)
    name = name.with_suffix("") if name.suffix.lower() in COMPRESSED else name
    return f"{str(name).removesuffix('.arpa')}.classes"


def export(mixture: Mixture, vocabulary: Vocabulary, path: PathLike, part: str | None) -> list[str]:
    chain = _choose(mixture, ExportSettings(part=part).part)  # type: ignore[arg-type]
    if chain.classes is None or chain.emissions is None:
        write_text(path, _lines(chain, vocabulary.outcomes))
        return [str(path)]

    words, beside = vocabulary.words, _classes_path(path)
    check_companion(beside, path, rb"_*CLASS-0 ")
    names = [END, *srilm_names(words, chain.outcomes - 1)]
    if vocabulary.unknown == len(words):
        names[-1] = UNKNOWN
    over_classes = msgspec.structs.replace(chain, steps=ngram_steps(len(chain.levels)), classes=None, emissions=None)
    with write_compressible(path) as stream:  # neither file appears unless both are whole
        for piece in _lines(over_classes, names):
            stream.write(piece.encode())
        real = slice(1, len(words))
        write_text(beside, srilm_lines(words[real], names, chain.classes[real], chain.emissions[real]))
    return [str(path), beside]


def _choose(mixture: Mixture, part: str | None) -> Chain:
    by_class = mixture.class_part().chains
    parts = len(mixture.chains) + len(mixture.soft) + len(mixture.caches) + (not mixture.class_only)
    if part is None and parts > 1:
        mend = "its word n-gram with --part words" + (", its class n-gram with --part classes" * (len(by_class) == 1))
        raise InputError(f"ARPA cannot express a mixture of models such as this one: write {mend}")
    if part == "words" or (part is None and not mixture.class_only):
        return mixture.words
    if len(by_class) != 1:
        raise InputError(f"this model has {len(by_class)} class n-grams: train one with --classes FILE --class-only")
    return by_class[0]


def _lines(chain: Chain, names: list[str]) -> Iterator[str]:
    order = len(chain.levels)
    extra = [f"{_NEVER}\t{UNKNOWN}\n"] * (UNKNOWN not in names)  # readers insist on it
    # KenLM reads no unigram model, so that gets an empty section of bigrams.
    sizes = [len(names) + 1 + len(extra), *([len(level.targets) for level in chain.levels[1:]] or [0])]
    yield "\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1))
    as_target, as_history = (np.array([first, *names[1:]], dtype=object) for first in (END, START))

    def section(ngrams: Ngrams, length: int) -> str:
        """The lines of n-grams with `length` words of history."""
        probabilities = np.minimum(np.log10(chain.walk(ngrams).interpolate()[length]), 0)
        columns = [probabilities.tolist(), *(as_history[place] for place in ngrams.history[:length][::-1])]
        columns.append(as_target[ngrams.targets])
        line = "%.7g\t" + " ".join(["%s"] * (length + 1))
        if length + 1 < order:
            backoffs = _backoffs(chain, [ngrams.targets, *ngrams.history], length + 1)
            columns.append(np.where(ngrams.targets == BOUNDARY, 0, backoffs).tolist())
            line += "\t%.7g"
        return "".join(map(f"{line}\n".__mod__, zip(*columns, strict=True)))

    start = np.zeros(1, np.int32)
    backoff = f"\t{_backoffs(chain, [start] * order, 1)[0]:.7g}" if order > 1 else ""
    yield f"\n\\1-grams:\n{_NEVER}\t{START}{backoff}\n{''.join(extra)}"
    everything = np.arange(len(names), dtype=np.int32)
    yield section(Ngrams(everything, [0 * everything] * order), 0)
    for length in range(1, len(sizes)):
        yield f"\n\\{length + 1}-grams:\n"
        for block in progress(blocks(sizes[length], 1 << 16), f"{length + 1}-grams"):
            yield section(_entries(chain, length, block), length)
    yield "\n\\end\\\n"


def _backoffs(chain: Chain, history: list[np.ndarray], length: int) -> np.ndarray:
    return np.log10(chain.walk(Ngrams(history[0], history)).backoffs[length])


def _entries(chain: Chain, length: int, block: slice) -> Ngrams:
    """A block of the n-grams that level `length` lists. Their histories are padded with sentence starts."""
    level = chain.levels[length]
    contexts = level.starts.searchsorted(np.arange(block.start, block.stop, dtype=np.int32), "right") - 1
    history = [np.zeros(len(contexts), np.int32)] * len(chain.levels)
    for place in reversed(range(length)):
        above = chain.levels[place + 1]
        history[place] = above.symbols[contexts].astype(np.int32)
        contexts = above.children.searchsorted(contexts.astype(np.int32), "right") - 1
    return Ngrams(level.targets[block].astype(np.int32), history)
