from pathlib import Path

import numpy as np
import pytest

import wordclust
from tests.reference.classes import groups
from tests.samples import ODD_WORDS, odd_text
from wordclust import InputError
from wordclust.runtime.parallel import thread_count
from wordclust.text.reader import Text


def read(content, **settings):
    Path("classes").write_bytes(content.encode())
    return wordclust.read_classes("classes", **settings)


@pytest.mark.parametrize("format", ["tsv", "csv", "paths", "mkcls", "srilm", "soft"])
def test_every_format_keeps_every_word(format):
    classes = wordclust.cluster(odd_text(), 5)
    classes.save("classes", format)
    again = wordclust.read_classes("classes")
    assert sorted(again) == sorted(ODD_WORDS)
    assert groups(again[word] for word in classes) == groups(classes.labels)


def test_written_formats_are_what_other_tools_expect():
    classes = wordclust.cluster(["a 7", "a 7", "CLASS-0 7"], 2)
    for format in ("paths", "mkcls", "srilm"):
        classes.save(format, format)
    assert Path("paths").read_text() == "0\t7\t3\n1\ta\t2\n1\tCLASS-0\t1\n"
    assert Path("mkcls").read_text() == "7\t2\nCLASS-0\t3\na\t3\n"
    assert Path("mkcls.cats").read_text() == "0:\n1:\n2:7,\n3:a,CLASS-0,\n"
    assert Path("srilm").read_text() == "_CLASS-0 1.00000000 7\n_CLASS-1 0.666666667 a\n_CLASS-1 0.333333333 CLASS-0\n"


def test_soft_memberships_survive(text):
    classes = wordclust.cluster(text, 9, method="em")
    classes.save("soft", "soft")
    np.testing.assert_allclose(
        wordclust.read_classes("soft").memberships.toarray(), classes.memberships.toarray(), atol=1e-5
    )


def test_bit_strings_stay_distinct():
    classes = read("0\ta\t3\n00\tb\t2\n010\tc\t1\n")
    assert (classes.k, [classes.bits(word) for word in "abc"]) == (3, ["0", "00", "010"])
    assert classes.linkage().shape == (2, 4)


@pytest.mark.parametrize(
    "content",
    [
        "<s>\t0\t9\n</s>\t1\t9\na\t2\t5\nb\t2\t4\nc\t3\t1\n",
        "\ufeffa 1\r\n\r\nb  1\r\nc\t2",
        "word\tclass\na\t0\nb\t0\nc\t1\n",
        "a\tNOUN\nb\tNOUN\nc\tVERB\n",
        "a\tproper noun\nb\tproper noun\nc\tregular verb\n",
        "a 0 0.6\n 1 0.2\nb 0 0.4\nc 1 0.8\n",
        "a\t0\n \t0\nb\t0\nc\t1\n",
        "0\ta\t3\n0\t\t3\n0\tb\t2\n1\tc\t1\n",
        "  a 0\n  b 0\n  c 1\n",
        "## made by hand\nA 0.5 a\nA 0.5 b\n##B 1 d\nB 1 c\n",
        "## made by hand\nA a\nA b\nB c\n",
    ],
)
def test_files_from_tools_and_people(content):
    assert read(content).members == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no words"),
        ("a\t1\na\t2\n", "two classes"),
        ("a\t1\nb\n", "line 2"),
        ("1\ta\n2\tb\n", "swap"),
        ('"a" 1\n"b" 2\n', "quotes"),
        ("a\t1\nb\t2\nc\t２\n", "line 3"),
        ("a\t1\nb\t2\nc\t2.0\n", "line 3"),
        ("0\ta\t3\tA\n0\tb\t2\tB\n1\tc\t1\n", "both 'A' and 'B'"),
    ],
)
def test_broken_files(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_coverage_is_reported(caplog):
    classes = wordclust.read_classes(read("0\ta\t3\n10\tb\t2\n11\textra\t1\n"), ["a b c a"])
    assert "2 of the text's 3 word types, 75.0%" in caplog.text
    assert [classes.bits(word) for word in "abc"] == ["0", "10", ""]
    with pytest.raises(InputError, match="no word in common"):
        wordclust.read_classes("classes", ["x y"])


def test_apply_keeps_lines(cli):
    read("0\ta\t3\n10\tb\t2\n11\tc\t1\n")
    Path("text.txt").write_text("a b\n\nc new\n")
    assert cli("apply classes text.txt").out == "0 10\n\n11 <unk>\n"
    assert cli("apply classes text.txt --bits 1").out == "0 1\n\n1 <unk>\n"
    read("a\t4\n<unk>\t7\n")
    assert cli("apply classes text.txt").out == "4 7\n\n7 7\n"
    assert "--corpus" in cli.error("apply classes text.txt --bits 2")


@pytest.mark.parametrize(
    ("content", "members"),
    [
        ("00\twe\t2\n01\t\xa0\t4\n01\tmet\t2\n1\t\ufeff\t3\n", [["we"], ["\xa0", "met"], ["\ufeff"]]),
        ("10\xa0000\t2\nwe\t3\n", [["10\xa0000"], ["we"]]),
        ("##\t2\n##ing\t3\n", [["##"], ["##ing"]]),
        ("TIME 0.5 10:30\nTIME 0.5 11:00\n", [["10:30", "11:00"]]),
        ("10 000\t2\nwe\t3\n", [["10 000"], ["we"]]),
        ("0\tcafe\u0301\t1\n0\twe\t9\n1\tcaf\xe9\t5\n", [["we"], ["caf\xe9"]]),
        ("a\t2\n\ufeffwe\t2\nwe\t3\n", [["a"], ["we"]]),
        (
            "we 0 0.666667\nthey 0 0.333333\nmet 1 0.75\nleft 1 0.25\non 2 1\n",
            [["we", "they"], ["met", "left"], ["on"]],
        ),
        ("DAY monday\nDAY friday\nWHO we\nWHO they\n", [["monday", "friday"], ["we", "they"]]),
        ("DAY 0.8 monday\nDAY 0.2 next week\nWHO 1 we\n", [["monday", "next week"], ["we"]]),
    ],
)
def test_files_as_other_tools_write_them(content, members):
    assert read(content).members == members
    read(content).save("again.tsv")
    assert sorted(map(sorted, wordclust.read_classes("again.tsv").members)) == sorted(map(sorted, members))


@pytest.mark.parametrize(
    "source",
    [
        "rome\tCITT\xc0\noslo\tCITTA\u0300\nwe\tWHO\n",
        "0\trome\t2\tCITT\xc0\n0\toslo\t2\tCITTA\u0300\n1\twe\t2\tWHO\n",
        "rome\tCITT\xc0\tCITTA\u0300:1\noslo\tCITTA\u0300\tCITT\xc0:1\nwe\tWHO\tWHO:1\n",
        "CITT\xc0 0.5 rome\nCITTA\u0300 0.5 oslo\nWHO 1 we\n",
        "CITT\xc0 0.5 rome\n\ufeffCITT\xc0 0.5 oslo\nWHO 1 we\n",  # Two files were joined.
    ],
)
def test_names_that_look_the_same_are_one_class(source):
    classes = read(source)
    assert dict(zip(classes.names, classes.members, strict=True)) == {"CITT\xc0": ["rome", "oslo"], "WHO": ["we"]}


@pytest.mark.parametrize("as_file", [False, True])
def test_pins_whose_names_look_the_same_are_one_class(as_file):
    pins = {"monday": "D\xcdA", "rome": "DI\u0301A"}
    Path("pins").write_bytes("".join(f"{word}\t{name}\n" for word, name in pins.items()).encode())
    classes = wordclust.cluster("weekdays", 6, pin="pins" if as_file else pins)
    assert [classes.names[classes[word]] for word in pins] == ["D\xcdA"] * 2


def test_srilm_expansions_are_kept():
    classes = read("CITY 0.25 austin\nCITY 0.75 new  york\nNAME austin\nNAME bob\n")
    expected = [(0, 0.25, ("austin",)), (0, 0.75, ("new", "york")), (1, 0.5, ("austin",)), (1, 0.5, ("bob",))]
    assert (classes.expansions, classes.names[classes["austin"]]) == (expected, "NAME")
    classes.save("again", "srilm")
    assert wordclust.read_classes("again").expansions == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("0\ta\t3\n1\tb\t2\n10\tc\t1\n11\td\t1\n", "leading zeros"),
        ("0\ta\t3\n0\tb\t2\n1.01E+11\tc\t1\n1\td\t1\n", "line 3"),
        ("we met them on monday\nwe left them on friday\n", "line 1"),
        ("DAY 0.5 monday\nDAY 0.5 friday\nWHO\nWHO 1 we\n", "line 3"),
    ],
)
def test_what_only_looks_like_a_class_file(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_the_cats_file_of_mkcls_is_replaced(cli):
    Path("text.txt").write_text("we met on monday\nwe left on friday\n")
    Path("old").write_text("met\t3\nwe\t2\n")
    Path("old.cats").write_text(";KategProblem:cats: 2   words: 3\n0:$,\n1:\n2:we,\n3:met,\n")
    assert "give old" in cli.error("apply old.cats text.txt")
    cli("cluster text.txt -k 3 --format mkcls -o old")
    assert "friday," in Path("old.cats").read_text()


def test_apply_refuses_classes_that_share_no_word(cli):
    read("a\t4\n<unk>\t7\n")
    Path("text.txt").write_text("x <unk>\ny\n")
    assert "no word in common" in cli.error("apply classes text.txt -o applied")


def test_a_listed_unk_is_not_lacking(cli):
    read("a\t4\n<unk>\t7\n")
    Path("text.txt").write_text("a <unk>\n")
    assert "lacks" not in cli("apply classes text.txt").err
    Path("text.txt").write_text("a <unk> x\n")
    assert "lacks 1 of the text's 3 tokens" in cli("apply classes text.txt").err


def test_apply_gives_a_row_for_each_line():
    lines = wordclust.Sentences(["x y", "", "a </s> a"])
    assert list(wordclust.apply_classes({"a": "A", "b": 1}, lines)) == ["<unk> <unk>", "", "A A"]


@pytest.mark.parametrize("threads", [1, 3])
def test_apply_reads_on_the_threads_that_it_was_given(threads, monkeypatch):
    seen = []

    def batches(self, blanks):
        seen.append(thread_count())
        yield from ()

    monkeypatch.setattr(Text, "batches", batches)
    list(wordclust.apply_classes({"a": 0}, ["a a"], threads=threads))
    assert seen == [threads]


@pytest.mark.parametrize("mapping", [{}, {1: 2}, {"a": None}, {"a": [1]}])
def test_dicts_that_are_no_classes(mapping):
    with pytest.raises(InputError, match="dict"):
        wordclust.read_classes(mapping)
