from pathlib import Path

import pytest
from sklearn import metrics

import wordclust
from tests.samples import write_sentences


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
