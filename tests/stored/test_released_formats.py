"""Files written by a release open whole in every later one. Never rewrite these; add a pair for each new version."""

import json
from pathlib import Path

import pytest

import wordclust
from tests.samples import WEEKDAYS

HERE = Path(__file__).parent


def test_model_version_1():
    """It has every kind of part: chains, soft classes, caches and a network."""
    model, expected = wordclust.load_model(HERE / "v1.model"), json.loads((HERE / "v1.scores.json").read_text())
    assert model.mixture.soft
    assert model.mixture.mixer.network
    assert model.score(list(expected)) == pytest.approx(list(expected.values()), rel=1e-5)


def test_counts_version_1():
    stored, fresh = wordclust.count(HERE / "v1.counts"), wordclust.count(WEEKDAYS["train"], window=2)
    assert stored.vocabulary.words == fresh.vocabulary.words
    assert [pairs.toarray().tolist() for pairs in stored.pairs] == [pairs.toarray().tolist() for pairs in fresh.pairs]
