import json
import math
from pathlib import Path
from statistics import geometric_mean

import pytest

import wordclust
from tests.reference.ngrams import NaiveModel
from wordclust import InputError

TRAIN, TEST = ["a b c", "a b", "b a"], ["a b new", "c a"]


def test_what_is_counted():
    a, b, new, end, c, a_again, end_again = NaiveModel([s.split() for s in TRAIN], 2).token_probabilities(
        [s.split() for s in TEST]
    )
    found = wordclust.evaluate(wordclust.train(TRAIN), TEST)
    assert (found.tokens, found.unknown, found.sentences, found.unseen_bigrams) == (7, 1, 2, 3)
    for perplexity, probabilities in (
        (found.perplexity, [a, b, end, c, a_again, end_again]),
        (found.perplexity_with_unknown, [a, b, new, end, c, a_again, end_again]),
        (found.seen_bigram_perplexity, [a, b, end_again]),
        (found.unseen_bigram_perplexity, [end, c, a_again]),
        (found.perplexity_by_frequency["1"], [c]),
        (found.perplexity_by_frequency["2-9"], [a, b, a_again]),
    ):
        assert perplexity == pytest.approx(1 / geometric_mean(probabilities))


def test_a_pooled_unk_is_an_ordinary_word():
    found = wordclust.evaluate(wordclust.train(TRAIN, min_count=2), TEST)
    assert (found.unknown, found.pooled, found.perplexity) == (0, 2, found.perplexity_with_unknown)


@pytest.mark.parametrize("min_count", [1, 2])
def test_only_unknown_words_is_no_score(min_count):
    with pytest.raises(InputError, match="only words unseen"):
        wordclust.evaluate(wordclust.train(TRAIN, min_count=min_count), ["x y", "z z"])


def test_the_signature_follows_text_tokenizing_and_vocabulary():
    def signature(train=TRAIN, test=TEST, **settings):
        return wordclust.evaluate(wordclust.train(train, **settings), test).signature

    assert signature() == signature(order=3) == signature(["c c c b a"]) == signature(test=["a  b new", "", "c a"])
    others = [signature(test=["a b old", "c a"]), signature(lowercase=True), signature(min_count=2)]
    assert len({signature(), *others}) == 4


def test_tokens_and_sentences_add_up_to_the_whole(cli, files):
    Path("test.txt").write_text(Path("test.txt").read_text() + "new c0w0\n")
    cli("train train.txt --order 3 --cache -o model")
    whole = cli.json("eval model test.txt")
    tokens = [line.split("\t") for line in cli("eval model test.txt --per-token").out.splitlines()]
    sentences = [line.split("\t") for line in cli("eval model test.txt --per-sentence").out.splitlines()]
    assert [word for word, _, _ in tokens[-3:]] == ["new", "c0w0", "</s>"]
    assert sentences[-1][1:3] + sentences[-1][4:] == ["3", "1", "new c0w0"]
    total = -whole["tokens"] * math.log10(whole["perplexity_with_unknown"])
    assert (
        sum(float(value) for _, value, _ in tokens) == pytest.approx(total) == sum(float(row[0]) for row in sentences)
    )
    assert len(cli.json("eval model test.txt --per-sentence")["per_sentence"]) == whole["sentences"] == 81
    assert "perplexity with cache" in cli("eval model test.txt").out


@pytest.mark.parametrize("lines", [["c0w0 c1w0", "", "c0w0 </s> c1w0", "zz yy", " "], ["zz yy"], [""]])
def test_each_line_gets_one_row(cli, files, lines):
    cli("train train.txt -o model")
    Path("lines.txt").write_text("\n".join(lines) + "\n")
    rows = [line.split("\t") for line in cli("eval model lines.txt --per-sentence").out.splitlines()]
    assert [float(row[0]) for row in rows] == pytest.approx(wordclust.load_model("model").score(lines), abs=1e-5)


def test_mostly_unknown_text_leads_with_the_figure_that_counts_it(cli, files):
    cli("train train.txt -o model")
    Path("capitals.txt").write_text(Path("test.txt").read_text().upper() + "c0w0\n")
    result, whole = cli("eval model capitals.txt"), cli.json("eval model capitals.txt")["perplexity_with_unknown"]
    assert result.out.splitlines()[1].endswith(f"{whole:,.2f}")
    assert "--lowercase" in result.err


@pytest.mark.parametrize("tokenize", ["whitespace", "prose"])
def test_a_record_has_one_reading(cli, tokenize):
    """Each record is worth what its sentences are, when they are scored one by one as lists of words."""
    parted = [[["We", "met", "."], ["We", "left", "."]], [], [["They", "met", "."]]]
    texts = ["We met .\nWe left ." if tokenize == "whitespace" else "We met. We left.", "", "They met ."]
    records = [{"text": text} for text in texts]
    Path("a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    model = wordclust.train(["We met .", "They left ."], tokenize=tokenize, order=3)
    model.save("model")
    expected = [model.score(sentences or [[]]).sum() for sentences in parted]
    perplexity = pytest.approx(10 ** (-(expected[0] + expected[2]) / 12))

    assert model.score(records) == pytest.approx(expected) == model.score(wordclust.Sentences(records))
    assert wordclust.evaluate(model, records).perplexity == perplexity
    modes = [cli.json(f"eval model a.jsonl {mode}") for mode in ("", "--per-sentence", "--per-token")]
    assert [mode["perplexity"] for mode in modes] == [perplexity] * 3
    assert len({mode["signature"] for mode in modes}) == 1
    assert [row["log10"] for row in modes[1]["per_sentence"]] == pytest.approx(expected)
    printed = [int(line.split("\t")[-1]) for line in cli("eval model a.jsonl --per-token").out.splitlines()]
    assert printed == [token["line"] for token in modes[2]["per_token"]] == [1] * 8 + [3] * 4


def test_wrapped_tokens_have_the_line_where_their_paragraph_starts(cli):
    Path("a.txt").write_text("It is wrapped\nacross lines.\n\nIt is not.\n")
    cli("train a.txt --tokenize prose -o model")
    assert [token["line"] for token in cli.json("eval model a.txt --per-token")["per_token"]] == [1] * 7 + [4] * 5
    assert len(cli("eval model a.txt --per-sentence").out.splitlines()) == 4
    assert len(cli("eval model a.txt --per-sentence --tokenize prose").out.splitlines()) == 2


def test_a_file_with_no_unk_leads_with_known_words(cli):
    Path("a.arpa").write_text(
        "\\data\\\nngram 1=3\n\n\\1-grams:\n-99\t<s>\n-0.30103\t</s>\n-0.30103\tgate\n\n\\end\\\n"
    )
    Path("a.txt").write_text("the old gate\n")
    result = cli("eval a.arpa a.txt")
    assert result.out.splitlines()[1].split()[-4:] == ["known", "words", "only", "2.00"]
    assert "a.arpa has no <unk>" in result.err
    assert "perplexity 2.00 on known words" in cli("eval a.arpa a.txt --per-token").err
