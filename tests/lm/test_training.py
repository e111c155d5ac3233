"""What `train` does with real, awkward input: repeats, leaks, junk, backgrounds, vocabularies and SRILM classes."""

import gzip
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import wordclust
from tests.samples import grammar_text, write_sentences
from wordclust import InputError
from wordclust.lm.settings import TrainSettings
from wordclust.lm.train.pipeline import fit_model
from wordclust.lm.train.training import prepare
from wordclust.methods import exchange


@pytest.fixture(scope="module")
def classes(news):
    return wordclust.cluster(news[0], 30)


def perplexity(model, text):
    return wordclust.evaluate(model, text).perplexity


FAST = {"order": 3, "ensemble": True, "effort": "fast"}


@pytest.mark.parametrize("with_valid", [True, False])
def test_a_text_joined_to_itself_gives_the_single_texts_model(news, with_valid):
    train, valid, test = news
    single, many, in_part = (
        perplexity(wordclust.train(text, valid if with_valid else None, **FAST), test)
        for text in (train, train * 17, train + train[200:500])
    )
    assert [many, in_part] == pytest.approx([single] * 2, rel=0.005)


def test_copies_stay_if_the_validation_text_repeats_them_too(news):
    script = news[0][:200]
    plain, ensemble = wordclust.train(script * 9, order=3), wordclust.train(script * 9, script, **FAST)
    assert perplexity(ensemble, script) < perplexity(plain, script)


def test_cut_offs_are_applied_once_the_copies_are_gone(news):
    single, doubled = (wordclust.train(text, news[1], min_count=2, cache=True) for text in (news[0], news[0] * 2))
    assert doubled.words == single.words
    assert doubled.score("qzx vbn") == pytest.approx(single.score("qzx vbn"), abs=0.1)


@pytest.mark.parametrize("settings", [{"order": 3}, FAST], ids=["constant", "ensemble"])
@pytest.mark.parametrize(("seen", "ngrams"), [(0, None), (0.8, None), (1, 15_000)])
def test_a_background_model_is_near_its_text_whatever_it_saw(news, settings, seen, ngrams):
    own = news[0][:500]
    general = news[0][500:] + own[: int(seen * len(own))]
    wordclust.train(general, order=3).export("general.arpa", ngrams=ngrams)
    from_model, from_text = (
        perplexity(wordclust.train(own, background=background, **settings), news[2])
        for background in ("general.arpa", general)
    )
    assert from_model < 1.1 * from_text


def test_digit_strings_train_with_a_background_that_lists_every_pair():
    own, general = (np.random.default_rng(size).choice(list("0123456789"), (size, 7)).tolist() for size in (300, 900))
    assert "adapted" in wordclust.train(own, background=wordclust.train(general)).description


def test_weights_are_never_fitted_on_the_training_text(news, classes, caplog):
    train, valid, test = news
    honest = perplexity(wordclust.train(train, valid, order=3, classes=classes), test)
    half_seen = perplexity(wordclust.train(train, train[:200] + valid, order=3, classes=classes), test)
    assert half_seen == pytest.approx(honest, rel=0.01)
    assert "is also in the training text" in caplog.text
    all_seen = perplexity(wordclust.train(train, train, order=3, classes=classes), test)
    assert all_seen == perplexity(wordclust.train(train, order=3, classes=classes), test)


@pytest.mark.parametrize("method", ["exchange", "kmeans"])
def test_classes_that_saw_the_held_out_text_are_never_worse_than_none(news, method):
    train, valid, test = news[0][:450], news[1], news[2]
    plain = perplexity(wordclust.train(train), test)
    assert perplexity(wordclust.train(train, classes=wordclust.cluster(train, 200, method=method)), test) < plain
    both = wordclust.cluster(train + valid, 200, method=method)
    assert perplexity(wordclust.train(train, valid, classes=both), test) < plain


def test_a_cache_is_fitted_on_one_long_line(news):
    line, test = ([[word for words in text for word in words]] for text in (news[0], news[2]))
    assert perplexity(wordclust.train(line, cache=True), test) < 0.9 * perplexity(wordclust.train(line), test)


@pytest.mark.parametrize("settings", [{"min_count": 2}, {"min_count": 2, "ensemble": True, "effort": "fast"}], ids=str)
def test_junk_ranks_last_under_a_pooled_model(news, settings):
    model = wordclust.train(news[0], news[1], order=3, **settings)
    junk, real, literal = model.score(["qzx vbn wrt ppl kkj", "the company said it will", "<unk> " * 5])
    assert junk < real - 3
    assert literal > junk + 10
    assert [token.unknown for token in model.score_tokens("the qzx")] == [False, True, False]


def test_junk_loses_to_a_word_seen_once_under_a_class_model(news, classes):
    model, counts = wordclust.train(*news[:2], classes=classes), Counter(word for words in news[0] for word in words)
    places = [(words, place) for words in news[2] for place, word in enumerate(words) if counts[word] == 1]
    junk = model.score([[*words[:place], "zzqx", *words[place + 1 :]] for words, place in places])
    assert np.mean(junk > model.score([words for words, _ in places])) < 0.01


@pytest.mark.parametrize(
    ("extra", "settings", "share"),
    [
        ("", {}, 1),
        ("<unk> <unk> <unk>", {}, 1),
        ("", {"min_count": 3}, 1 / 5),  # c twice, d and e
        ("", {"classes": {"a": 0, "b": 1, "c": 1, "d": 0, "e": 0}}, 1 / 3),  # d and e
        ("<unk> <unk> <unk>", {"cache": True}, 1 / 4),
    ],
)
def test_an_unknown_word_has_its_share_of_unk(extra, settings, share):
    model = wordclust.train(["a b c", "b a d", f"a c b e {extra}"], ["b a c"], spelling=False, **settings)
    assert 10 ** (model.score("a new b") - model.score("a <unk> b")) == pytest.approx(share)


def test_an_unknown_word_in_the_history_takes_its_guessed_class(news, classes):
    model = wordclust.train(news[0], classes=classes, class_only=True)
    for word in ("zorbing", "zorbers"):
        member = classes.members[classes.guess(word)][0]
        assert model.distribution(word) == pytest.approx(model.distribution(member))
    assert model.distribution("zorbing") != pytest.approx(model.distribution("zorbers"))


def test_the_validation_figure_is_not_flattered_by_the_weights(news):
    settings = TrainSettings(order=3, ensemble=True, effort="fast")
    valid = wordclust.read_corpus(news[1])
    model, honest = fit_model(prepare(wordclust.read_corpus(news[0]), settings), valid.batches(), [], settings, 0)
    assert 1.003 * perplexity(model, valid) < honest < 1.06 * perplexity(model, valid)


def test_each_effort_and_size_has_its_tables(text):
    def names(**settings):
        return [ngram.name for ngram in wordclust.train(text, order=5, ensemble=True, **settings).mixture.ngrams]

    normal = names()
    assert Counter(name.split()[0] for name in normal) == {
        "word": 1, "n-gram": 6, "back-off": 3, "skip": 3, "fading": 2, "coarse": 1,
    }  # fmt: skip
    assert set(names(effort="fast")) < set(normal)
    # The part that the weights are fitted with is below this size, and must have the same tables.
    assert set(names(compact_above=wordclust.read_corpus(text).tokens - 1)) < set(normal)


def test_a_background_helps_as_text_as_a_model_and_as_an_arpa_file(cli, news):
    domain, general = news[1][:150], news[0]
    for name, text in {"domain": domain, "general": general, "valid": news[1][150:], "test": news[2]}.items():
        write_sentences(f"{name}.txt", text)
    Path("words.txt").write_text("\n".join({word for words in domain + general for word in words}))
    cli("train general.txt --order 3 -o general.model")
    cli("export general.model -o general.arpa.gz")

    def figures(options):
        cli(f"train domain.txt --valid valid.txt --order 3 {options} -o model")
        found = cli.json("eval model test.txt")
        return found["perplexity"], found["signature"]

    alone, signature = figures("--vocab words.txt")
    adapted = [figures(f"--background general.{kind}") for kind in ("txt", "model", "arpa.gz")]
    assert {found for _, found in adapted} == {signature}  # the vocabulary is the union
    assert [found for found, _ in adapted] == pytest.approx([adapted[0][0]] * 3, rel=0.01)
    assert adapted[0][0] < 0.8 * alone
    cli("export model --ngrams 15000 -o adapted.arpa")
    assert cli.json("eval adapted.arpa test.txt")["perplexity"] < 0.85 * alone


def test_weights_are_never_fitted_on_a_background_text(news):
    domain, valid, general = news[1][:200], news[1][200:], news[0]
    clean, leaky = (wordclust.train(domain, valid, order=3, background=text) for text in (general, general + valid))
    assert leaky.record.mixture.weights.fixed == pytest.approx(clean.record.mixture.weights.fixed, abs=0.02)


def test_by_default_an_adapted_model_is_exported_as_large_as_its_sources(news):
    general = wordclust.train(news[0], order=2)
    wordclust.train(news[1][:50], news[1][50:], background=general).export("adapted.arpa")
    assert int(re.search(r"ngram 2=(\d+)", Path("adapted.arpa").read_text())[1]) > 8000


def test_the_tail_of_a_large_vocabulary_is_placed_after_the_search(news, monkeypatch):
    train, valid, test = news
    whole = wordclust.train(train, valid, ensemble=True, effort="fast", spelling=False)
    monkeypatch.setattr(exchange, "_SEARCHED_WORDS", 1000)
    pooled = wordclust.train(train, valid, ensemble=True, effort="fast", spelling=False)
    assert len(set(pooled.mixture.symbols[1001:-2, 1])) > 50
    assert perplexity(pooled, test) != perplexity(whole, test) == pytest.approx(perplexity(pooled, test), rel=0.05)


def test_a_lexicon_fixes_the_vocabulary(caplog):
    caplog.set_level("INFO")
    Path("lexicon").write_text(";;; a comment\nA  AH0\nA(2)  EY1\nB  B IY1\n\nZED  Z EH1 D\n<s> sil\n")
    model = wordclust.train(["a b c", "a b", "b a c"], vocab="lexicon", lowercase=True)
    assert sorted(model.words) == ["</s>", "<unk>", "a", "b", "zed"]
    assert "lacks 1 of the words of the text, which become <unk>: 'c'" in caplog.text
    assert 0 < model.explain("a", "zed").probability < model.explain("a", "<unk>").probability
    with pytest.raises(InputError, match="in upper case, and the text is not: give uppercase=True"):
        wordclust.train(["a b c", "a b A"], vocab="lexicon")
    with pytest.raises(InputError, match="lists no words"):
        wordclust.train(["a b c", "a b"], vocab=["<s>"])


@pytest.mark.parametrize(
    "content",
    [
        "<eps> 0\n<UNK> 1\na 2\nb 3\nzed 4\n#0 5\n<s> 6\n</s> 7\n",
        "<blk> 0\n<sos/eos> 1\n<UNK> 2\na 3\nb 4\nzed 5\n#0 6\n#1 7\n",
        "a b zed <UNK>\n",
        "\\data\\\nngram 1=6\n\n\\1-grams:\n-1 <s>\n-1 </s>\n-1 <UNK>\n-1 a\n-1 b\n-1 zed\n\n\\end\\\n",
    ],
    ids=["kaldi", "icefall", "one line", "arpa"],
)
def test_a_decoders_symbols_are_no_words_and_its_unk_keeps_its_spelling(cli, content):
    Path("words").write_text(content)
    Path("text.txt").write_text("a b c\na b\nb a c\n")
    cli("train text.txt --vocab words -o out.arpa")
    unigrams = Path("out.arpa").read_text().split("\\1-grams:")[1].split("\\2-grams:")[0]
    assert {line.split()[1] for line in unigrams.strip().split("\n")} == {"<s>", "</s>", "<UNK>", "a", "b", "zed"}


def test_a_word_like_a_disambiguation_symbol_stays_in_a_plain_list():
    assert wordclust.train(["the #1 hit", "a hit"], vocab=["#1", "hit"]).vocabulary.ids.keys() >= {"#1", "hit"}


def test_train_writes_an_arpa_file_under_such_a_name(cli, files):
    cli("train train.txt --order 3 --ensemble --effort fast -o two.model")
    cli("export two.model --ngrams 900 --effort fast -o two.arpa")
    assert cli.json("train train.txt --order 3 --ensemble --effort fast --ngrams 900 -o one.ARPA.gz")["entries"] <= 900
    assert gzip.decompress(Path("one.ARPA.gz").read_bytes()) == Path("two.arpa").read_bytes()
    assert ".arpa" in cli.error("train train.txt --ngrams 900 -o x.model")
    assert "cache" in cli.error("train train.txt --cache -o x.arpa")


def test_srilm_members_are_honoured_though_the_text_lacks_them():
    draw, cities = np.random.default_rng(0), ["boston", "denver", "dallas"]
    frames = ["fly to {} today", "i live in {}", "is {} far", "book a seat please", "cancel my seat today"]
    text = [f"{draw.choice(frames).format(draw.choice(cities))} c{i % 17}" for i in range(400)]
    members = {"boston": 0.2, "denver": 0.2, "dallas": 0.1, "tucson": 0.3, "reno": 0.05, "new york": 0.15}
    Path("classes").write_text("".join(f"CITY {share} {member}\n" for member, share in members.items()))
    by_class = wordclust.train(text, order=3, classes="classes", class_only=True)
    tucson, reno = (by_class.explain("fly to", word).probability for word in ("tucson", "reno"))
    assert tucson / reno == pytest.approx(6)
    model = wordclust.train(text, order=3, classes="classes")
    likely = model.score(["fly to tucson today", "fly to new york today"], eos=False)
    unlikely = model.score(
        ["fly to seat today", "fly to york new today", "fly to new today", "book a tucson"], eos=False
    )
    assert min(likely) > max(unlikely) + 1
    assert model.explain("fly to", "tucson").probability > 0.1  # of the file's 0.3
    assert model.distribution("fly to").sum() == pytest.approx(1)


def test_memory_is_a_size(text):
    with pytest.raises(InputError, match="800M"):
        wordclust.train(text, memory="plenty")


def test_shards_on_a_cluster_give_the_same_model():
    distributed, text = pytest.importorskip("distributed"), grammar_text(300)
    wordclust.train(text, order=4).save("local")
    with distributed.LocalCluster(1, processes=False, protocol="tcp", dashboard_address=None) as cluster:
        wordclust.train(text, order=4, scheduler=cluster.scheduler_address).save("remote")
        assert cluster.scheduler.n_tasks
    assert Path("remote").read_bytes() == Path("local").read_bytes()


def test_a_background_that_is_spelled_another_way_is_named(news, caplog):
    wordclust.train(news[1], background=news[0])
    assert "background lacks" not in caplog.text
    wordclust.train(
        [[word.title() if len(word) == 3 else word for word in line] for line in news[1]], background=news[0]
    )
    assert "such as 'The'" in caplog.text


def test_a_budget_that_a_large_text_cannot_keep_is_refused(text, monkeypatch):
    monkeypatch.setattr("wordclust.lm.train.training._SMALL_TEXT", 0)
    with pytest.raises(InputError, match=r"too little memory to count in: give memory='\d+M' or more"):
        wordclust.train(text, memory="1M")


def test_small_blocks_give_the_same_model(text, monkeypatch):
    wordclust.train(text, order=4).save("whole")
    monkeypatch.setattr("wordclust.lm.backoff.ngrams._SMALLEST_BLOCK", 100)
    wordclust.train(text, order=4, memory="1M").save("blocks")
    assert Path("blocks").read_bytes() == Path("whole").read_bytes()
