"""Language models: beside KenLM, and what each part of the ensemble adds."""

import json
import re
from collections.abc import Iterator

from msgspec.structs import replace

import wordclust
from benchmarks.measure import WORDCLUST, Bench, table, timed
from wordclust.lm.chain import BACKOFF, CLASSES, FADING, SKIPS
from wordclust.lm.training import encode_held_out


def run(bench: Bench) -> None:
    present = [name for name in ("ptb", "brown", "large", "sotu", "french") if bench.corpus(name)]
    for name in present:
        bench.corpus(name, "valid"), bench.corpus(name, "test")
    header = ["corpus, order", "tool", "perplexity", "with unknown words", "seconds", "MB"]
    table(header, _beside_kenlm(bench, present), left=2)
    header = ["corpus, order", "Kneser-Ney", "ensemble", "gain", "with `--cache`", "seconds", "MB", "tokens/s"]
    table(header, _ensembles(bench, present))
    table(["ptb, order 5", "validation", "test"], _ablations(bench))


def _beside_kenlm(bench: Bench, present: list[str]) -> Iterator[list[str]]:
    kenlm = bench.has("lmplz", "query")
    for name, order in (("ptb", 2), ("ptb", 3), ("ptb", 5), ("brown", 2), ("large", 5)):
        if name not in present:
            continue
        train = f"{WORDCLUST} train {name}.train --order {order} -o model"
        cost = bench.cost(f"{train} 2>/dev/null && {WORDCLUST} eval model {name}.test --json 2>/dev/null")
        scores = json.loads(cost.output)
        found = {"wordclust": (scores["perplexity"], scores["perplexity_with_unknown"], cost)}
        if kenlm:
            for part in ("train", "test"):  # KenLM takes no literal <unk>
                text = (bench.scratch / f"{name}.{part}").read_bytes()
                (bench.scratch / part).write_bytes(text.replace(b"<unk>", b"UNKNOWN"))
            cost = bench.cost(f"lmplz -o {order} -S 1G -T . < train > arpa && query -v summary arpa < test")
            with_unknown, known = map(float, re.findall(r"Perplexity \w+ OOVs:\s+(\S+)", cost.output))
            found["KenLM"] = (known, with_unknown, cost)
        for tool, (known, with_unknown, cost) in found.items():
            figures = (f"{known:.3f}", f"{with_unknown:.3f}", f"{cost.seconds:.2f}", f"{cost.megabytes:,.0f}")
            yield [f"{name}, {order}", tool, *figures]


def _ensembles(bench: Bench, present: list[str]) -> Iterator[list[str]]:
    for name, order in (("ptb", 2), ("ptb", 5), ("brown", 5), ("sotu", 5), ("french", 5)):
        if name not in present:
            continue
        train, valid, test = (bench.corpus(name, part) for part in ("train", "valid", "test"))
        cost = bench.cost(f"{WORDCLUST} train {name}.train --valid {name}.valid --order {order} --ensemble -o model")
        seconds, ours = timed(lambda test=test: wordclust.evaluate(bench.scratch / "model", test))
        plain, cached = (
            wordclust.evaluate(wordclust.train(train, valid, order=order, ensemble=both, cache=both), test).perplexity
            for both in (False, True)
        )
        perplexities = (f"{plain:.1f}", f"{ours.perplexity:.1f}", f"{1 - ours.perplexity / plain:.1%}", f"{cached:.1f}")
        costs = (f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}", f"{round(ours.tokens / seconds, -3):,.0f}")
        yield [f"{name}, {order}", *perplexities, *costs]


def _ablations(bench: Bench) -> Iterator[list[str]]:
    """Each row adds to the one above, and has its weights fitted anew."""
    train, valid, test = (wordclust.read_corpus(bench.corpus("ptb", part)) for part in ("train", "valid", "test"))
    model = wordclust.train(train, valid, order=5, ensemble=True, cache=True)
    whole, ids = model.mixture, encode_held_out(valid.batches(), model.vocabulary, valid.name)
    roles = [CLASSES, BACKOFF, FADING, SKIPS]
    steps = {
        f"+ {roles[used - 1]}" if used else "Kneser-Ney": replace(
            whole, chains=[chain for chain in whole.chains if chain.role in roles[:used]], caches=[], adaptive=False
        )
        for used in range(len(roles) + 1)
    }
    steps["Kneser-Ney"] = type(whole)(whole.words)
    steps |= {"+ weights that depend on the context": replace(whole, caches=[]), "+ cache": whole}
    for name, mixture in steps.items():
        fitted = mixture.fitted(ids, len(model.vocabulary.words))
        partial = wordclust.Model(model.vocabulary, model.text_settings, model.settings, fitted)
        yield [name, *(f"{wordclust.evaluate(partial, text).perplexity:.1f}" for text in (valid, test))]
