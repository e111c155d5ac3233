"""SRILM classes whose names stand in the text, and whose members are read as the text is."""

import random
from pathlib import Path

import pytest

import wordclust

ARTISTS = {"The Beatles": 0.5, "Abba": 0.3, "St. Vincent": 0.1, "Panic! at the Disco": 0.1}
FRAMES = ["Play {}, please.", "Who is {}?", "Show the artist of this song.", "Turn the volume up.", "Play the news."]


def write(name, members, file="classes"):
    with Path(file).open("a", encoding="utf-8") as stream:
        stream.writelines(f"{name} {share} {member}\n" for member, share in members.items())


def commands(slot, size=300):
    draw = random.Random(0)
    return [f"{draw.choice(['', 'Now ', 'Ok ', 'Well '])}{draw.choice(FRAMES).format(slot)}" for _ in range(size)]


def after(model, context, phrase):
    return 10 ** (model.score(f"{context} {phrase}", eos=False) - model.score(context, eos=False))


@pytest.mark.parametrize("slot", ["ARTIST", "$ARTIST_NAME", "<artist>"])
def test_a_slot_stands_for_its_members_however_the_text_is_read(slot):
    write(slot, ARTISTS)
    model = wordclust.train(commands(slot, 2000), classes="classes", order=3, tokenize="speech", lowercase=True)
    said = ["the beatles", "abba", "st vincent", "panic at the disco"]
    assert [after(model, "who is", name) for name in said] == pytest.approx(list(ARTISTS.values()), rel=0.4)
    assert not {"name", "St.", "st.", "Abba", slot} & set(model.words)
    # The ordinary word is no slot.
    assert after(model, "show the", "artist") > 0.5 > 100 * after(model, "who is", "artist")
    assert model.distribution("play").sum() == pytest.approx(1)


def test_slots_in_tokenized_text_in_validation_text_and_in_a_file(cli, kenlm):
    write("CITY", {f"new city{number}": 1 for number in range(200)})
    lines = [f"{start} {end}" for start in ("fly to CITY", "leave CITY", "book a CITYBUS") for end in "abcdefgh"]
    Path("train").write_text("\n".join(lines))
    Path("valid").write_text("fly to CITY b c\nleave CITY h g\n")
    cli("train train --valid valid --classes classes --order 3 -o a.arpa")
    reader = kenlm.Model("a.arpa")
    assert "CITY" not in reader and "CITYBUS" in reader
    assert sum(after(reader, "fly to", f"new city{number}") for number in range(200)) > 0.5
    assert min(after(reader, "fly to", f"new city{number}") for number in range(200)) > 0.05 / 200


@pytest.mark.parametrize("names", [[f"a{n}" for n in range(200)], [f"{word} b{n}" for n, word in enumerate("xyz" * 9)]])
def test_templates_that_come_once_take_every_member_into_a_file(names):
    write("ARTIST", dict.fromkeys(names, 1))
    starts = ["play", "who is", "i want to hear", "shuffle songs by", "put on", "i like"]
    text = [*(f"{start} ARTIST" for start in starts), "play the news", "stop the music", "turn it up", "who is it"]
    wordclust.train(text, classes="classes", order=3).export("a.arpa")
    model = wordclust.load_model("a.arpa")
    assert min(after(model, start, name) for start in starts for name in names) > 0.1 / len(names)


@pytest.mark.parametrize(("share", "least", "most"), [(0, 0, 0.001), (0.01, 0.005, 0.02)])
def test_a_rare_member_of_a_small_class_stays_rare(share, least, most):
    write("CITY", {"oslo": 1 - share, "lima": share})
    model = wordclust.train(["fly to CITY", "we like CITY a lot", "fly home"] * 200, classes="classes", order=3)
    assert "lima" in model.words
    assert least < after(model, "fly to", "lima") < most


def test_a_corpus_that_was_read_before_and_characters():
    write("CITY", {"rome": 1, "oslo": 1})
    text = [f"{word} to CITY" for word in ("go", "fly", "drive", "sail")]
    model = wordclust.train(wordclust.read_corpus(text), classes="classes")
    assert set(model.words) == {"</s>", "<unk>", "go", "fly", "drive", "sail", "to", "rome", "oslo"}
    model = wordclust.train(wordclust.Sentences(["去CITY吧", "到CITY了"]), classes="classes", tokenize="characters")
    assert set(model.words) == {"</s>", "<unk>", *"去吧到了romeoslo"}


@pytest.mark.parametrize(("name", "longer"), [("शहर", "शहरी"), ("مدينة", "المدينة"), ("עיר", "העיר")])
def test_a_name_within_a_word_is_no_slot_in_a_script_without_case(name, longer):
    write(name, {"rome": 1, "oslo": 1})
    model = wordclust.train([f"go to {name}.", f"a {longer}."], classes="classes", tokenize="prose")
    assert set(model.words) == {"</s>", "<unk>", "go", "to", "a", ".", "rome", "oslo", longer}


@pytest.mark.parametrize("tokenize", ["prose", "whitespace"])
@pytest.mark.parametrize(("in_file", "in_text"), [("CITT\xc0", "CITTA\u0300"), ("CITTA\u0300", "CITT\xc0")])
def test_a_slot_is_found_in_either_unicode_form(in_file, in_text, tokenize):
    write(in_file, {"rome": 1, "oslo": 1})
    model = wordclust.train([f"go to {in_text}", "rome"], classes="classes", tokenize=tokenize)
    assert set(model.words) == {"</s>", "<unk>", "go", "to", "rome", "oslo"}


def test_a_name_that_is_a_member_or_a_number_stays_a_word():
    Path("classes").write_text("to 0.5 to\nto 0.5 into\n7 0.5 go\n7 0.5 fly\n")
    model = wordclust.train(["go to gate 7"] * 5, classes="classes")
    counts = dict(zip(model.vocabulary.words, model.vocabulary.counts.tolist(), strict=True))
    assert counts["7"] == counts["to"] > counts["into"] == 0


def test_what_cannot_work_is_named(caplog):
    write("ARTIST", {"Abba": 1, "U2": 1})
    write("CITY", {"Boston": 1, "the song": 1})
    write("THING", {"the volume": 1, "a bell": 1})
    model = wordclust.train(commands("ARTIST"), classes="classes", tokenize="speech", lowercase=True)
    assert "no word: 'U2'" in caplog.text and "stay unlikely: 'CITY'\n" in caplog.text
    assert "<unk>" not in model.vocabulary.words
    write("CITY", {"Paris": 1, "Rome": 1, "the home of ARTIST": 1}, "nested")
    write("ARTIST", {"Abba": 1}, "nested")
    wordclust.train(
        ["go to CITY", "go to ARTIST"], classes="nested", vocab="go to Paris the home of ARTIST Abba".split()
    )
    assert "where they are plain words: 'ARTIST'" in caplog.text and "become <unk>: 'Rome'\n" in caplog.text
    with pytest.raises(wordclust.InputError, match=r"any class of nested .*'CITY'"):
        wordclust.train(["go to city"], classes="nested")
    wordclust.train(["play ARTIST now", "play abba"], classes={"abba": "ARTIST"})
    assert "plain words in the text: 'ARTIST'" in caplog.text
