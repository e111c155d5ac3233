from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import bootstrap

import wordclust
from wordclust.experiment.results.ranking import rank
from wordclust.experiment.results.rows import ModelMeasures, Row, make_label
from wordclust.experiment.results.significance import difference
from wordclust.experiment.run.tasks import ModelScores
from wordclust.report.tables.contents import conclusion

RANDOM = np.random.default_rng(0)
TOKENS = RANDOM.integers(5, 30, 300).astype(float)
LOGS = -TOKENS * RANDOM.normal(2, 0.3, 300)


def better(by, noise=0.0, seed=0):
    """Sentence scores that are `by` higher for each token, on average."""
    wobble = np.random.default_rng(seed).normal(0, noise, 300)
    return LOGS + TOKENS * (by + wobble - np.average(wobble, weights=TOKENS))


def ranked(*runs):
    """From the method, seed, validation perplexity and sentence scores of each row."""
    rows, measured = [], {}
    for method, seed, valid, logs in runs:
        varied = {} if seed is None else {"seed": seed}
        label, perplexity = make_label(method, False, varied), 10 ** (-logs.sum() / TOKENS.sum())
        rows.append(
            Row(label=label, method=method, k=5, order=2, varied=varied, valid_perplexity=valid, perplexity=perplexity)
        )
        measured[label] = ModelScores(ModelMeasures(), logs, TOKENS, [], [], 0)
    return rank(rows, measured, 0)


def test_intervals_agree_with_scipy():
    def gain(differences, tokens):
        return 100 * (1 - 10 ** (-differences.sum() / tokens.sum()))

    data = (better(0.03, 0.05) - LOGS, TOKENS)
    theirs = bootstrap(data, gain, paired=True, vectorized=False, method="percentile", n_resamples=3000, random_state=0)
    lead = ranked(("a", None, 1, better(0.03, 0.05)), ("b", None, 2, LOGS)).lead
    assert (lead.label, lead.other, lead.gain) == ("a", "b", pytest.approx(gain(*data)))
    assert (lead.low, lead.high) == pytest.approx(theirs.confidence_interval, abs=0.15)


def test_a_small_steady_gap_is_significant_and_a_larger_noisy_one_is_not():
    ranking = ranked(
        ("best", None, 1, LOGS), ("steady", None, 2, better(-0.001)), ("noisy", None, 3, better(-0.004, 0.2))
    )
    assert [row.tied_with_best for row in ranking.rows] == [True, False, True]
    steady, noisy = (difference(ranking.estimates["best"], ranking.estimates[name]) for name in ("steady", "noisy"))
    assert steady.gain < noisy.gain
    assert steady.p_value < 0.01 < 0.5 < noisy.p_value


def test_the_best_mean_wins_and_not_the_best_seed():
    ranking = ranked(("lucky", 0, 90, LOGS), ("lucky", 1, 120, LOGS), ("even", 0, 101, LOGS), ("even", 1, 100, LOGS))
    assert ranking.rows[0].label == "lucky seed=0"
    assert [setting.rows[0].label for setting in ranking.leaders] == ["even seed=1", "lucky seed=0"]
    assert [setting.spread.valid_perplexity for setting in ranking.settings] == [100.5, 105]


def test_the_luck_of_seeds_widens_a_lead():
    def lead(gaps):
        return ranked(*(("a", seed, 1, better(gap)) for seed, gap in enumerate(gaps)), ("b", None, 2, LOGS)).lead

    assert lead([0.01, 0.01, 0.01]).low > 0 > lead([-0.02, 0.01, 0.04]).low


def test_a_result_speaks_of_means_and_tests_any_two_rows(files):
    result = wordclust.compare(
        "train.txt", "valid.txt", "test.txt", methods="random", k=[4, 9], seed=[0, 1], share=[1, 0.1]
    )
    best, second = result.spreads[:2]
    assert f"{best.label}, with a mean test perplexity of {best.perplexity:.1f} over 2 seeds" in conclusion(result)
    assert result.difference(best, second.label).gain == pytest.approx(100 - 100 * best.perplexity / second.perplexity)
    row = result.row(result.best)
    tested = result.difference(row, row.baseline)
    assert (tested.gain, tested.low, tested.high) == (row.gain, row.gain_low, row.gain_high)
    with pytest.raises(wordclust.InputError, match="differ in test text or vocabulary"):
        result.difference(row, "kneser-ney share=0.1")
    with pytest.raises(wordclust.InputError, match="did you mean"):
        result.difference(row, "kneser-ney")


def test_the_conclusion_calls_a_lead_significant_only_if_its_interval_leaves_out_zero(files):
    result = wordclust.compare("train.txt", "valid.txt", "test.txt", methods="exchange", k=[3, 6])
    for (low, gain, high), gap, verdict in [
        ((1, 2, 3), "2.0% below", "significant"),
        ((-1, 2, 5), "2.0% below", "not significant"),
        ((-5, -2, 1), "2.0% above", "not significant"),
        ((-3, -2, -1), "2.0% above", "significant"),
    ]:
        said = conclusion(replace(result, lead=replace(result.lead, low=low, gain=gain, high=high)))
        assert f"{gap} the runner-up, exchange k=3 ({low}.0% to {high}.0%), which is {verdict}." in said
