from pathlib import Path

import pytest

import wordclust


def sentences(source, **settings):
    return [" ".join(words) for words in wordclust.read_corpus(source, tokenize="prose", **settings)]


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ("Mr. Smith didn't pay $3.50. He left!", ["Mr. Smith did n't pay $ 3.50 .", "He left !"]),
        ("It is wrapped\nacross lines.\n\nA title\n\nMore.", ["It is wrapped across lines .", "A title", "More ."]),
        ("“Why?” she asked. It’s well-known.", ['" Why ? " she asked .', "It 's well-known ."]),
        ("The U.S. Army came. J. Smith went.", ["The U.S. Army came .", "J. Smith went ."]),
        ("L'eau est froide. Où es-tu ?", ["L' eau est froide .", "Où es-tu ?"]),
        ("Он ушёл. Она осталась.", ["Он ушёл .", "Она осталась ."]),
        ("वह घर गया। हम रुके।", ["वह घर गया ।", "हम रुके ।"]),
    ],
)
def test_prose(prose, expected):
    Path("prose.txt").write_text(prose, "utf-8")
    assert sentences("prose.txt") == expected


def test_a_sentence_never_runs_on_into_the_next_file():
    Path("a.txt").write_text("No full stop")
    Path("b.txt").write_text("and no capital.")
    assert sentences("*.txt") == ["No full stop", "and no capital ."]


def test_lines_keeps_one_sentence_for_each():
    assert sentences(["One. Two.", "three"], lines=True) == ["One . Two .", "three"]
