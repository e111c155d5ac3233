"""The plots that are public calls show the figures that they claim to."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

import wordclust
from tests.samples import WEEKDAYS
from wordclust.report.plots import catalogue
from wordclust.report.plots.canvas import render
from wordclust.report.plots.catalogue import picture_files, plots, report_plots
from wordclust.report.report_page import report_page


def lines(figure):
    return [line.get_xydata().tolist() for line in figure.axes[0].lines]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_perplexity_against_k(result):
    figure = wordclust.plot_perplexity(result)
    assert isinstance(figure, Figure)
    for method in ("exchange", "kmeans"):
        expected = [[k, result.row(f"{method} k={k}").perplexity] for k in (6, 40)]
        assert lines(figure)[legend(figure).index(method)] == expected
        assert [[k, result.row(f"{method} k={k}").perplexity_alone] for k in (6, 40)] in lines(figure)
    assert figure.axes[0].get_xticks().tolist() == [6, 40]
    best = result.row(result.best)
    assert lines(figure)[-1] == [[best.k, best.perplexity]]


def test_a_level_line_is_drawn_alone_and_after_the_steps():
    blocks = [{"method": "kmeans", "k": 6, "dims": [2, 4]}, {"method": "kmeans", "k": 6, "pca": False}]
    result = wordclust.run({"corpus": {"name": "weekdays"}, "run": blocks})
    raw = result.row("kmeans k=6 pca=false")
    levels = [line for line in result.plot("dims").axes[0].lines if line.get_linestyle() == "-."]
    expected = [(raw.perplexity, None), (raw.perplexity_alone, 0.35)]
    assert [(line.get_ydata()[0], line.get_alpha()) for line in levels] == expected


def test_a_file_named_like_a_setting_keeps_its_name(text):
    wordclust.cluster(text, 3).save("_mine k=3 seed=1")
    result = wordclust.compare(text, methods="random", k=[2, 4], seed=[0, 1], classes="_mine k=3 seed=1")
    figure = wordclust.plot_perplexity(result)
    assert "_mine k=3 seed=1" in legend(figure)
    means = [np.mean([row.perplexity for row in result.rows if row.method == "random" and row.k == k]) for k in (2, 4)]
    np.testing.assert_allclose(lines(figure)[0], [[2, means[0]], [4, means[1]]])


def test_the_elbow(result):
    curve, runs = lines(wordclust.plot_elbow(result))
    assert sorted(runs) == [[k, result.row(f"kmeans k={k}").distortion] for k in (6, 40)]
    assert wordclust.plot_elbow(result).axes[0].get_xticks().tolist() == [1, 6, 40]
    assert [y for _, y in curve] == sorted((y for _, y in curve), reverse=True)


def test_variance_and_map_are_scikit_learns(text):
    rows = wordclust.word_vectors(text, pca=False).matrix.toarray()
    vectors = wordclust.word_vectors(text, dims=5, weighted=False)
    (curve,) = lines(wordclust.plot_variance(vectors))
    retained = 100 * np.cumsum(PCA(5, svd_solver="full").fit(rows).explained_variance_ratio_)
    np.testing.assert_allclose([y for _, y in curve], [0, *retained], rtol=1e-4)
    words = ["c0w0", "c0w1", "c1w0", "c2w3"]
    points = wordclust.plot_map(vectors, words).axes[0].collections[0].get_offsets()
    expected = PCA(2).fit_transform([vectors[word] for word in words])
    np.testing.assert_allclose(np.abs(points), np.abs(expected), atol=1e-4)


def test_chosen_words_in_one_place_can_all_be_read():
    words = ["monday", "tuesday", "wednesday", "thursday", "paris", "rome", "oslo", "lima", "we"]
    classes = wordclust.cluster(WEEKDAYS["train"], 10)
    labels = wordclust.plot_map(wordclust.word_vectors(WEEKDAYS["train"]), words, classes=classes).axes[0].texts
    assert [label.get_text() for label in labels] == words
    assert labels[0].get_color() == labels[1].get_color() != labels[4].get_color()
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(labels, 2))


def test_each_is_a_file_in_the_folder(result):
    pictures = {path.name for path in result.written if path.read_bytes().startswith(b"\x89PNG")}
    assert pictures == {"perplexity.png", "elbow.png", "variance.png", "map.png", "dendrogram.png"}


def test_a_method_has_one_colour_in_every_plot(text):
    def mine(vectors, k):
        return np.arange(len(vectors)) % k

    result = wordclust.compare(text, methods=["ensemble", mine, "kmeans"], k=[3, 6], dims=[3, 5])
    colours = defaultdict(set)
    for name in ("k", "dims", "frequency", "time", "elbow"):
        figure = result.plot(name)
        for entry, handle in zip(legend(figure), figure.legends[0].legend_handles, strict=True):
            colours[entry.split()[0]].add(to_hex(handle.get_color()))
    bars, dots = (result.plot(name).axes[0] for name in ("unseen", "ranking"))
    for label, bar in zip(bars.get_yticklabels(), bars.containers[0], strict=True):
        colours[label.get_text().split()[0]].add(to_hex(bar.get_facecolor()))
    for dot in dots.lines[1::2]:
        label = dots.get_yticklabels()[round(dot.get_ydata()[0])]
        colours[label.get_text().split()[0]].add(to_hex(dot.get_color()))
    found = [colour for method in ("ensemble", "mine", "kmeans", "kneser-ney") for colour in colours[method]]
    assert len(found) == len(set(found)) == 4
    assert bars.get_title("right") == "3 of 9 runs shown"


def test_a_plot_owns_up_to_rows_that_rank_apart(text):
    result = wordclust.compare(text, methods="random", k=3, share=[1, 0.1])
    assert "left out: 3" in result.plot().axes[0].get_xlabel()
    assert "left out" not in result.plot("share").axes[0].get_xlabel()


def test_a_picture_file_names_its_corpus_and_the_page_does_not(result, monkeypatch):
    monkeypatch.setattr(catalogue, "render", lambda picture, _, **options: render(picture, "svg", **options))
    shown = list(report_plots(result))
    assert b">text.txt<" in picture_files(result, shown)["perplexity.png"]
    assert b"text.txt" not in render(shown[0].picture, "svg")


def test_no_file_shows_the_key_in_a_corpus_url(result, monkeypatch):
    monkeypatch.setattr(catalogue, "render", lambda picture, _, **options: render(picture, "svg", **options))
    train = replace(result.corpus["train"], name="https://example.org/mail?key=hunter2")
    result = replace(result, corpus=result.corpus | {"train": train})
    shown = [next(report_plots(result))]
    for content in (*picture_files(result, shown).values(), report_page(result, shown).encode()):
        assert (b"mail" in content, b"hunter2" in content) == (True, False)


def test_every_part_of_a_picture_is_inside_it_and_clear_of_the_others(result):
    for plot in report_plots(result):
        picture = plot.picture
        parts = [axes.get_tightbbox() for axes in picture.axes] + [each.get_window_extent() for each in picture.legends]
        assert all(picture.bbox.contains(*corner) for part in parts for corner in part.corners()), plot.name
        assert not any(a.overlaps(b) for a, b in combinations(parts, 2)), plot.name


def test_what_a_plot_lacks_is_named(result):
    plain = replace(result, rows=[row for row in result.rows if row.method != "kmeans" and row.k != 40])
    plain = replace(plain, best=plain.rows[0].label)
    assert next(plots(plain)).name == "ranking"
    for call, message in (
        (lambda: wordclust.plot_perplexity(plain), "several values of k"),
        (lambda: wordclust.plot_elbow(plain), "such as kmeans"),
        (lambda: wordclust.plot_elbow(result, corpus="de"), "no corpus 'de'"),
        (lambda: wordclust.plot_map(result, ["zebra"]), "'zebra'"),
        (lambda: wordclust.plot_variance("news.txt"), "word_vectors"),
    ):
        with pytest.raises(wordclust.InputError, match=message):
            call()
