from collections import Counter

import numpy as np
import pytest
from sklearn.cluster import KMeans

import wordclust
from wordclust.classes.memberships import Contexts, neighbours_of
from wordclust.classes.spelling import Guesser, feature_keys
from wordclust.methods import exchange, rare
from wordclust.methods.rare import place_by_spelling
from wordclust.runtime import store

ENDINGS = {"the": "tion", "they": "ify", "very": "ous"}


@pytest.fixture(scope="module")
def inflected():
    """Rare words whose ending tells their kind. So does the word before, but that is wrong one time in four."""
    random, cues = np.random.default_rng(0), list(ENDINGS)
    stems = ["".join(random.choice(list("abcdeghklmpr"), 5)) for _ in range(3000)]
    text = []
    for stem, kind in zip(stems, random.integers(3, size=3000), strict=True):
        text.append([cues[kind if random.random() < 0.75 else random.integers(3)], stem + ENDINGS[cues[kind]]])
    return text


@pytest.fixture(scope="module")
def classes(inflected):
    return wordclust.cluster(inflected, 6)


def purity(classes):
    """The share of the rare words that have their class's commonest last letter."""
    endings = [Counter(word[-1] for word in members if word not in ENDINGS) for members in classes.members]
    return sum(max(counts.values(), default=0) for counts in endings) / (len(classes) - 3)


@pytest.mark.parametrize("method", ["exchange", "brown", "kmeans", "em", "ward"])
def test_spelling_mends_what_contexts_get_wrong(inflected, method):
    assert purity(wordclust.cluster(inflected, 6, method=method, spelling=False)) < 0.87
    assert purity(wordclust.cluster(inflected, 6, method=method)) > 0.97


def test_spelling_follows_init_and_ignores_threads(inflected):
    start = wordclust.cluster(inflected, 6, spelling=False)
    one, three = (wordclust.cluster(inflected, init=start, threads=threads) for threads in (1, 3))
    assert one.labels.tolist() == three.labels.tolist()
    assert purity(one) > 0.97


def test_spelling_that_says_nothing_changes_nothing(inflected):
    words = sorted({word for sentence in inflected for word in sentence})
    ids = dict(zip(words, np.random.default_rng(0).permutation(len(words)).astype(str), strict=True))
    counts = wordclust.count([[str(ids[word]) for word in sentence] for sentence in inflected])
    assert dict(wordclust.cluster(counts, 6)) == dict(wordclust.cluster(counts, 6, spelling=False))


@pytest.mark.parametrize(("times", "moves"), [(100, True), (101, False)])
def test_only_words_seen_at_most_100_times_move(inflected, times, moves):
    """Both its ending and its contexts say that `zzztion` is in the wrong class."""
    text = [*inflected, *[["the", "zzztion"]] * times, *[["they", "zzzify"]] * 200]
    counts, kinds = wordclust.count(text), {"n": 0, "y": 1, "s": 2}
    words = counts.vocabulary.words[1:]
    labels = np.array([3 if word in ENDINGS else kinds[word[-1]] for word in words])
    labels[words.index("zzztion")] = 1
    placed = place_by_spelling(counts.bigrams, words, counts.vocabulary.counts[1:], labels)
    assert placed[words.index("zzztion")] == (0 if moves else 1)


def test_a_users_own_method_gets_spelling(inflected):
    assert purity(wordclust.cluster(inflected, 6, method=KMeans(), spelling=False)) < 0.87
    assert purity(wordclust.cluster(inflected, 6, method=KMeans())) > 0.97


def test_no_class_swallows_the_others():
    """Twelve cases, whose words are seen once, after their own cue or any other. One class starts with a third."""
    random, endings = np.random.default_rng(0), "ssa sta lle lla lta ksi tta han nen iin den ine".split()
    kinds = random.integers(12, size=6000)
    cues, guesses = np.where(random.random((2, 6000)) < 0.4, kinds, random.integers(12, size=(2, 6000)))
    words = ["".join(random.choice(list("aeikmoprtuv"), 6)) + endings[kind] for kind in kinds]
    counts = wordclust.count([[f"cue{cue}", word] for cue, word in zip(cues, words, strict=True)])
    start = dict(zip(words, np.where(random.random(6000) < 0.3, 0, guesses), strict=True))
    labels = np.array([start.get(word, 12) for word in counts.vocabulary.words[1:]])
    placed = place_by_spelling(counts.bigrams, counts.vocabulary.words[1:], counts.vocabulary.counts[1:], labels)
    assert np.bincount(placed).max() < len(placed) / 4


def test_the_random_control_stays_random(inflected):
    assert purity(wordclust.cluster(inflected, 6, method="random")) < 0.4


def test_unseen_words_are_guessed_from_a_class_file(classes, cli):
    classes.save("classes.paths")
    read = wordclust.read_classes("classes.paths")
    for ending in ENDINGS.values():
        assert read.members[read.guess(f"zzz{ending}")][-1].endswith(ending)
    assert read.guess("very") == read.guess("Very") == read["very"]
    assert (read.bits("zzzify"), read.bits("zzzify", guess=True)) == ("", read.paths[read.guess("zzzify")])
    assert list(wordclust.apply_classes(read, ["they zzzify"], guess=True)) == [
        f"{read.bits('they')} {read.bits('zzzify', guess=True)}"
    ]


def test_an_ending_is_known_in_any_case():
    stems = [first + second for first in "BCDFG" for second in "aeou"]
    read = wordclust.read_classes({stem + ending: ending for stem in stems for ending in ("ing", "ers", "ful")})
    assert [read.names[read.guess(word)] for word in ("ZING", "ZERS", "ZFUL")] == ["ing", "ers", "ful"]


def test_a_beginning_tells_a_class():
    stems = [first + second + "ta" for first in "bcdfg" for second in "aeou"]
    read = wordclust.read_classes({start + stem: start for stem in stems for start in ("mu", "ba", "ki")})
    assert [read.names[read.guess(word)] for word in ("muzita", "bazita", "kizita")] == ["mu", "ba", "ki"]


def test_a_capital_tells_a_class():
    words = [first + second + "n" for first in "bcdfg" for second in "aeou"]
    read = wordclust.read_classes(dict.fromkeys(words, "noun") | dict.fromkeys(map(str.title, words), "name"))
    assert [read.names[read.guess(word)] for word in ("zin", "Zin")] == ["noun", "name"]


def test_the_keys_that_models_store_never_change():
    assert feature_keys(["Été-2b", "汉"]).tolist() == [
        [754096507, 552440489, 3743672102, 3857089853, 2959358038, 3663575328,
         1059069326, 2995449276, 2504328934, 2932829439, 1668455539, 64409234],
        [863716892, 242536315, 777636758, 347884854, 0, 0, 0, 0, 2176673590, 0, 0, 0],
    ]  # fmt: skip


def test_words_that_a_file_lacks_teach_the_guesser_nothing():
    listed, lacking = ([f"{stem}{ending}" for stem in "bcdfghjk"] for ending in ("ing", "ers"))
    read = wordclust.read_classes(dict.fromkeys(listed, "verb") | {"the": "article"}, [["the", *listed, *lacking]])
    assert read.names[read["bers"]] == "unlisted"
    assert {read.names[read.guess(word)] for word in ("bers", "zers")} == {"verb"}


@pytest.mark.parametrize("word", ["", "İ", "\ud800", "汉" * 1000])
def test_any_string_gets_a_class(word):
    assert wordclust.read_classes({"a": 0, "b": 1, "c": 1}).guess(word) == 1


def test_a_guesser_can_be_stored(classes):
    store.save("guesser", "test", 1, classes.guesser)
    words = [f"zzz{ending}" for ending in ENDINGS.values()]
    assert store.load("guesser", "test", 1, Guesser).guess(words).tolist() == [classes.guess(word) for word in words]


def test_a_word_used_two_ways_belongs_to_both_classes():
    nouns, verbs = [f"the {noun} is" for noun in ("dog", "cat")], [f"to {verb} it" for verb in ("eat", "see")]
    text = (nouns + verbs) * 500 + ["the plan is"] * 60 + ["to plan it"] * 40
    given = {"dog": "N", "cat": "N", "plan": "N", "eat": "V", "see": "V"} | {
        word: word for word in "the is to it".split()
    }
    classes = wordclust.read_classes(given, text)
    shares = classes.membership("plan")
    assert [classes.names[label] for label in shares] == ["N", "V"]
    assert list(shares.values()) == pytest.approx([0.6, 0.4], abs=0.07)
    assert classes.membership("dog") == {classes["dog"]: 1}
    classes.save("soft", "soft")
    assert wordclust.read_classes("soft").membership("plan") == pytest.approx(shares, abs=1e-5)


def test_a_words_own_class_has_its_largest_share():
    """Even where its contexts mostly say otherwise."""
    text = ["the dog is", "to eat it"] * 500 + ["the plan is"] * 10 + ["to plan it"] * 90
    given = {"dog": "N", "plan": "N", "eat": "V"} | {word: word for word in "the is to it".split()}
    classes = wordclust.read_classes(given, text)
    shares = classes.membership("plan")
    assert [classes.names[label] for label in shares] == ["N", "V"]
    assert list(shares.values()) == pytest.approx([0.5, 0.5], abs=0.01)


def test_a_word_is_left_out_of_its_own_class():
    """Alone in its class, a word finds nothing there but the smoothing, which is the contexts of all words."""
    counts = wordclust.count(["a b"] * 50 + ["a c"] * 50)
    scores = Contexts(neighbours_of(counts.bigrams), np.arange(3)).log_likelihoods(np.array([1]))[0]
    # Of the 408 smoothed contexts, a before and the boundary after have 101 each; each side takes half.
    assert scores[1] == pytest.approx(100 * np.log(101 / 204), rel=1e-4)
    assert scores.argmax() == 2


@pytest.mark.parametrize("method", ["exchange", "brown"])
def test_the_short_cuts_of_a_large_vocabulary_place_every_word(inflected, method, monkeypatch):
    """A tenth of the words are searched and a third teach, and without spelling all still take part."""
    alone = wordclust.cluster(inflected, 6, method=method, spelling=False)
    whole = wordclust.cluster(inflected, 6, method=method)
    monkeypatch.setattr(exchange, "_SEARCHED_WORDS", 300)
    monkeypatch.setattr(rare, "_ROUND_WORK", 6 * 1000)
    monkeypatch.setattr(rare, "_BLOCK_CELLS", 1600)
    short = wordclust.cluster(inflected, 6, method=method)
    assert (short.k, short.words) == (6, whole.words)
    assert short.history != whole.history
    assert purity(short) > 0.97
    assert dict(wordclust.cluster(inflected, 6, method=method, spelling=False)) == dict(alone)
