"""Files written by a release open whole in every later one. Never rewrite these; add a pair for each new version."""

import json
import shutil
from pathlib import Path

import pytest

import wordclust
from tests.samples import WEEKDAYS
from wordclust.runtime import store

HERE = Path(__file__).parent
SCORES = {
    name: scores
    for path in sorted(HERE.glob("v*.scores.json"))
    for name, scores in json.loads(path.read_text()).items()
}


@pytest.mark.parametrize("name", SCORES)
def test_a_model_gives_its_scores(name):
    """The scores are those that the release gave. Saved again, as today's version, the model keeps them."""
    wordclust.load_model(HERE / name).save("migrated")
    for path in (HERE / name, "migrated"):
        assert wordclust.load_model(path).score(list(SCORES[name])) == pytest.approx(
            list(SCORES[name].values()), rel=1e-6
        )


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("v1.plain.model", "word"),
        ("v1.soft.model", "class-smoothed"),
        ("v1.class-only.model", "class-only"),
        ("v1.ensemble-cache.model", "ensemble"),
        ("v2.every-part.model", "adapted ensemble"),
        ("v3.every-part.model", "adapted ensemble"),
    ],
)
def test_a_model_says_what_kind_it_is(name, kind):
    assert wordclust.load_model(HERE / name).description.startswith(f"{kind} ")


@pytest.mark.parametrize("version", [2, 3])
def test_a_model_of_each_version_has_every_part(version):
    record = wordclust.load_model(HERE / f"v{version}.every-part.model").record
    kinds = {type(part).__name__.removesuffix("Record") for part in record.mixture.parts}
    assert kinds == {"Ngrams", "Soft", "Cache", "Background", "Exponential"}
    assert record.guesses
    assert record.mixture.weights.network is not None
    assert record.unknown_share < 1


@pytest.mark.parametrize("name", ["v1.soft.model", "v2.every-part.model", "v3.every-part.model"])
def test_tables_of_distinct_bigrams_are_not_taken_for_class_ngrams(name):
    ngrams = wordclust.load_model(HERE / name).mixture.ngrams
    assert {ngram.role for ngram in ngrams if "back-off" in ngram.name} == {"other"}
    assert [ngram.role for ngram in ngrams[:1]] == ["word n-gram"]
    assert "class n-gram" in [ngram.role for ngram in ngrams]


def test_a_large_model_of_version_1_has_no_checksum_and_is_still_checked(monkeypatch):
    monkeypatch.setattr(store, "_UNCHECKED_SIZE", 0)
    content = bytearray((HERE / "v1.plain.model").read_bytes())
    content[36:40] = bytes(4)
    Path("model").write_bytes(content)
    assert wordclust.load_model("model").description == "word 3-gram, kneser-ney"
    content[-3000:-2900] = bytes(100)
    Path("damaged").write_bytes(content)
    with pytest.raises(wordclust.InputError, match="damaged"):
        wordclust.load_model("damaged")


@pytest.mark.parametrize(("version", "settings"), [(1, {}), (2, {"tokenize": "speech", "uppercase": True})])
def test_counts(version, settings):
    stored = wordclust.count(HERE / f"v{version}.counts")
    fresh = wordclust.count(WEEKDAYS["train"], window=2, **settings)
    assert stored.vocabulary.words == fresh.vocabulary.words
    assert [pairs.toarray().tolist() for pairs in stored.pairs] == [pairs.toarray().tolist() for pairs in fresh.pairs]


@pytest.fixture
def old_results():
    """What 0.1.0's `compare` left in results/train, less the pictures and pages, and its texts."""
    for part, path in WEEKDAYS.items():
        shutil.copy(path, f"{part}.txt")
    return shutil.copytree(HERE / "v1.results", Path("results/train")) / "results.json"


def test_results_version_1_run_again_in_their_folder(cli, old_results):
    old = json.loads(old_results.read_text())
    new = cli.json("run results/train/config.toml")
    assert new == json.loads(old_results.read_text()) != old
    assert new.keys() >= old.keys()
    for key in ("signature", "best", "best_classes"):
        assert new[key] == old[key]
    for before, after in zip(old["rows"], new["rows"], strict=True):
        assert after.keys() >= before.keys()
        for key in ("label", "k", "baseline", "class_file", "tokens_by_frequency"):
            assert after[key] == before[key]
        assert after["perplexity"] == pytest.approx(before["perplexity"], rel=0.005)
    for name in ("results.json", "results.csv", "classes/brown-k10.tsv"):
        assert Path("results/train/earlier/0.1.0", name).read_bytes() == (HERE / "v1.results" / name).read_bytes()


def test_results_version_1_are_not_replaced_unless_their_folder_is_named(cli, old_results):
    cli("compare train.txt --methods random -k 3")
    assert old_results.read_bytes() == (HERE / "v1.results/results.json").read_bytes()
    assert Path("results/train-2/results.json").exists()
