from pathlib import Path

import pytest
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

import wordclust
from tests.samples import write_sentences
from wordclust.classes.metrics import token_agreement


@pytest.fixture(scope="module")
def classes(text):
    return wordclust.cluster(text, 4)


def test_ami_is_the_mutual_information_of_adjacent_classes(text, classes):
    labels = [-1] + [label for sentence in text for label in [*(classes[word] for word in sentence), -1]]
    bits = metrics.mutual_info_score(labels[:-1], labels[1:]) / 0.6931471805599453
    assert wordclust.score_classes(classes, text)["ami"] == classes.ami == pytest.approx(bits)


def test_agreement(text, classes):
    other = wordclust.cluster(text, 9, method="ward")
    scores = wordclust.score_classes(classes, against=other)
    assert scores["adjusted_rand"] == pytest.approx(metrics.adjusted_rand_score(classes.labels, other.labels))
    expected = metrics.normalized_mutual_info_score(classes.labels, other.labels)
    assert scores["normalized_mutual_information"] == pytest.approx(expected)


def test_agreement_by_tokens_is_that_of_the_best_matching(text, classes):
    other = wordclust.cluster(text, 9, method="random")
    tokens = [[found[word] for sentence in text for word in sentence] for found in (classes, other)]
    table = metrics.cluster.contingency_matrix(*tokens)
    best = table[linear_sum_assignment(table, maximize=True)].sum() / table.sum()
    for scores in (
        wordclust.score_classes(classes, against=dict(other)),
        wordclust.score_classes(dict(classes), against=other),
        wordclust.score_classes(dict(classes), text, against=dict(other)),
    ):
        assert scores["token_agreement"] == pytest.approx(best) == token_agreement(classes, other)
        assert scores["token_normalized_mutual_information"] == pytest.approx(metrics.v_measure_score(*tokens))


def test_what_changed_is_listed(cli):
    """DAY splits, 1 and 2 merge, and `the` moves, though it has most of the tokens of both its classes."""
    before = {"DAY": "mon tue sat sun", "1": "red blue", "2": "big", "3": "the a an", "4": "his her its"}
    after = {"DAY": "mon tue", "7": "sat sun", "0": "red blue big", "5": "a an", "6": "the his her its"}
    for name, classes in (("old", before), ("new", after)):
        Path(name).write_text("".join(f"{word}\t{c}\n" for c, words in classes.items() for word in words.split()))
    Path("text.txt").write_text("mon tue sat sun red blue big a an his her its\n" * 10 + "the\n" * 80)
    scores = cli.json("score new text.txt --against old")
    assert [[(part["to"], part["words"]) for part in split] for split in scores["splits"]] == [
        [("DAY", ["mon", "tue"]), ("7", ["sat", "sun"])]
    ]
    assert [[part["from"] for part in merge] for merge in scores["merges"]] == [["1", "2"]]
    assert scores["moved"] == [{"word": "the", "count": 80, "from": "3", "to": "6"}]
    assert (scores["token_agreement"], scores["word_agreement"]) == pytest.approx((120 / 200, 9 / 13))
    shown = " ".join(cli("score new text.txt --against old").out.split())
    assert "Split DAY (mon tue sat) -> DAY mon tue -> 7 sat sun Merged 0 (red blue big) <- 1 red blue <- 2 big" in shown
    assert shown.endswith("the 80 times 3 (the a an) -> 6 (the his her)")
    assert "--corpus" in cli("score new --against old").err


def test_tags_in_every_form(text, classes):
    tagged = [[(word, word[:2]) for word in sentence] for sentence in text]
    write_sentences("tagged.txt", [[f"{word}/{tag}" for word, tag in sentence] for sentence in tagged])
    with Path("tagged.conllu").open("w") as stream:
        for sentence in tagged:
            stream.write("# text = a/b\n1-2\tboth" + "\t_" * 8 + "\n")
            stream.writelines(f"{i}\t{w}\t_\t{tag}" + "\t_" * 6 + "\n" for i, (w, tag) in enumerate(sentence, 1))
            stream.write("\n")
    labels, tags = zip(*((classes[word], tag) for sentence in tagged for word, tag in sentence), strict=True)
    best = metrics.cluster.contingency_matrix(labels, tags).max(axis=1).sum() / len(tags)
    for source in (tagged, "tagged.txt", "tagged.conllu"):
        scores = wordclust.score_classes(classes, tagged=source)
        assert (scores["many_to_one"], scores["v_measure"]) == pytest.approx(
            (best, metrics.v_measure_score(tags, labels))
        )


def test_untagged_text_is_refused(cli, files, classes):
    classes.save("classes.tsv")
    assert "train.txt, line 1" in cli.error("score classes.tsv --tagged train.txt")
    assert "nothing to score" in cli.error("score classes.tsv")
