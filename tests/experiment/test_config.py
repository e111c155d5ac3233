from pathlib import Path

import pytest

from wordclust.experiment.config import make_config
from wordclust.experiment.sweep import label_runs

CORPUS = '[corpus]\ntrain = "missing.txt"\n'


def labels(*blocks, **model):
    return label_runs(make_config({"corpus": {"name": "ptb"}, "model": model, "run": list(blocks)}).runs)


def test_lists_are_sweeps_and_each_order_has_its_baseline():
    assert set(labels({"method": ["kmeans", "exchange"], "k": 5}, order=[2, 3])) == {
        f"{method} order={order}" for method in ("kmeans k=5", "exchange k=5", "kneser-ney") for order in (2, 3)
    }


def test_a_setting_multiplies_only_the_runs_that_it_bears_on():
    assert set(labels({"method": ["ward", "brown"], "pca": [True, False], "dims": [5, 9], "seed": [0, 1]})) == {
        "ward pca=true dims=5",
        "ward pca=true dims=9",
        "ward pca=false",
        "brown",
        "kneser-ney",
    }


def test_a_cache_has_a_baseline_with_a_cache():
    assert labels({"method": "brown"}, cache=True) == ["brown+cache", "kneser-ney+cache", "kneser-ney"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (CORPUS + '[[run]]\nmethd = "em"', "'methd': did you mean 'method'?"),
        (CORPUS + '[[run]]\n[[run]]\nmethod = "kmean"', "[[run]] 2, method cannot be 'kmean': did you mean 'kmeans'?"),
        (CORPUS + '[[run]]\nk = [5, "ten"]', "k must be a whole number"),
        (CORPUS + "[[run]]\nk = true", "k must be a whole number"),
        (CORPUS + "[[run]]\nk = []", "k is an empty list"),
        (CORPUS + "[[run]]\ndims = 5\nvariance = 0.9", "give one of them"),
        (CORPUS + '[[run]]\nclasses = "none.tsv"', "cannot read none.tsv"),
        (CORPUS + "[model]\norder = 7\n[[run]]", "order must be from 1 to 6"),
        (CORPUS + "[model]\nk = 7\n[[run]]", "'k' belongs in [[run]]"),
        (CORPUS + "[modle]\n[[run]]", "did you mean 'model'?"),
        (CORPUS + "[run]", "double brackets"),
        (CORPUS + "[[run]]\nk = ", "not valid TOML"),
        (CORPUS + "[[run]]\nk = {0}\nseed = {0}\ndims = {0}".format(list(range(1, 101))), "1,000,000 runs"),
        ('[corpus]\nname = "ptd"\n[[run]]', "did you mean 'ptb'?"),
        ("[corpus]\ntrain = 3\n[[run]]", "train must be a path"),
        ("[[run]]", "[corpus] needs"),
    ],
)
def test_mistakes_are_found_before_the_corpus_is_read(cli, config, message):
    Path("config.toml").write_text(config)
    assert message in cli.error("run config.toml")
