"""`text_pattern` on lines and `text_field` on XML: their rules, their errors, and every way to give them."""

import gzip
import json
import tracemalloc
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

import wordclust
from wordclust import InputError
from wordclust.text.formats import patterns
from wordclust.text.formats.markup import Elements
from wordclust.text.sources import documents

PATTERN = r"^\\tx {1,3}(.*)"  # whose comma must not start a sweep


def read(content, name="a.txt", **settings):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [" ".join(words) for words in wordclust.read_corpus(name, **settings)]


def test_the_first_group_is_the_text():
    assert read("a: we met\nnote\nb: so did [x] we\n", text_pattern=r"^\w: ((\w+).*)") == ["we met", "so did [x] we"]
    assert read("so [x y] did we\n", text_pattern=r"^(?:\[.*?\]|(\S+)|\s)+") == ["so did we"]
    assert read("a:\nwe met\nb: we left\n", text_pattern=r":\s([^:\n]+)") == ["we left"]
    record = json.dumps({"say": "a: we met\nnote\nb: we left"})
    assert read(record, "a.jsonl", text_field="say", text_pattern=": (.*)") == ["we met", "we left"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(a", "is no regular expression"),
        ("a.*", "has no group"),
        ("", "has no group"),
        ("(never)", "finds text in 0 of the 201 lines"),
        ("^(we)", "finds text in 1 of the 201 lines"),
        ("^()", "finds text in 0 of"),
        ("^((?:a|aa)+)$", "takes too long"),
        (r"^((?:a|aa)+)\n", "takes too long"),
        ("(" * 8 + "a" + "){9}" * 8, "repeats too often"),
    ],
)
def test_a_pattern_that_cannot_serve_is_a_clear_error(cli, monkeypatch, pattern, cause):
    monkeypatch.setattr(patterns, "_SECONDS", 0.1)
    Path("a.txt").write_text("we met\n" + ("a" * 60 + " b\n") * 200)
    assert f"--text-pattern {cause}" in cli.error("count", "a.txt", "--text-pattern", pattern, "-o", "out")


@pytest.mark.parametrize(("typed", "saved"), [("Jos\xe9", "Jose\u0301"), ("Jose\u0301", "Jos\xe9")])
def test_a_pattern_and_a_field_match_either_unicode_form(typed, saved):
    talk, both = f"{saved}: we met\nAna: we left\n", ["we met", "we left"]
    assert read(talk, text_pattern=f"^(?:{typed}|Ana): (.*)") == both
    assert read(talk, text_pattern=rf"^(?:{typed}|Ana): (.*)\n") == both
    assert read(f"Ana,{saved}\nno,we met\nyes,we left\n", "a.csv", text_field=typed) == both


def test_lines_that_are_each_a_little_slow_use_up_the_time(monkeypatch):
    def read_at(seconds_a_line):
        clock = SimpleNamespace(monotonic=count().__next__, thread_time=count(0, seconds_a_line).__next__)
        monkeypatch.setattr(patterns, "time", clock)
        return read("we met on monday\n" * 20_000, text_pattern="^(we.*)")

    # Both take over three seconds in all, but only the slower spends more than its 17 characters a line earn.
    assert len(read_at(0.0003)) == 20_000
    with pytest.raises(InputError, match="takes too long"):
        read_at(0.001)


def test_lines_skipped_after_the_last_match_count(monkeypatch):
    monkeypatch.setattr(documents, "CHUNK_CHARACTERS", 10)
    monkeypatch.setattr(documents, "SAMPLE_CHARACTERS", 10)
    with pytest.raises(InputError, match="finds text in 1 of the 201 lines"):
        read("we met\n" + "no\n" * 200, text_pattern="^(we.*)")


def test_few_matches_may_be_meant():
    assert read("we met\n" + "no\n" * 200, text_pattern="^(we.*)", text_format="text") == ["we met"]
    assert read("no\n" * 20_000 + "we met\n" * 100, text_pattern="^(we.*)") == ["we met"] * 100


@pytest.mark.parametrize(
    ("option", "value", "template"),
    [("text_pattern", PATTERN, "\\tx {}\n\\ge x y\n"), ("text_field", "u", "<u>{}</u><gloss>x y</gloss>\n")],
)
def test_every_command_and_a_config_read_as_from_plain_text(cli, files, option, value, template):
    for part in ("train", "valid", "test"):
        lines = Path(f"{part}.txt").read_text().splitlines()
        Path(f"{part}.ann").write_text(f"<all>\n{''.join(map(template.format, lines))}</all>\n")
    flag = f"--{option.replace('_', '-')}"
    for line in (
        "cluster train.{0} -k 5 -o {0}.tsv",
        "train train.{0} --valid valid.{0} --background test.{0} -o {0}.model",
        "eval {0}.model test.{0} --per-sentence",
        "apply {0}.tsv test.{0}",
    ):
        assert cli(*line.format("ann").split(), flag, value).out.replace("ann.", "txt.") == cli(line.format("txt")).out
    assert Path("ann.tsv").read_text() == Path("txt.tsv").read_text()
    assert cli.json("eval ann.model test.txt") == cli.json("eval txt.model test.txt")

    Path("a.toml").write_text(
        f"[corpus]\ntrain = 'train.ann'\n{option} = '{value}'\n[[run]]\nmethod = 'exchange'\nk = 5\n"
    )
    expected = [row.perplexity for row in wordclust.compare("train.txt", methods="exchange", k=5).rows]
    assert [row.perplexity for row in wordclust.run("a.toml").rows] == expected


def test_the_notice_shows_the_first_sentence_and_joined_lines(cli):
    Path("a.txt").write_text("\n\nWell, we met on Friday at the gate of the old\nmill by the river. Then we left.\n")
    notices = cli("count a.txt -o out").err
    assert "first sentence: Well , we met on Friday at the gate of the old mill by the river .\n" in notices
    assert "lines were joined" in notices
    assert "joined" not in cli("count a.txt --lines -o out").err
    assert cli("train a.txt --text-pattern (.+) -o out").err.count("reading a.txt by the pattern") == 1


@pytest.mark.parametrize(
    ("content", "field", "expected"),
    [
        ("<p><hi>W</hi>e met<lb/>on Fri<lb break='no'/>day</p>", "p", ["We met on Friday"]),
        ("<p>we <p>met</p></p><x:L xmlns:x='y'>we left</x:L>", "p|l", ["we met", "we left"]),
        ("<u who='#a'>we met</u><u who='#b'>no</u>", 'u[@who="#a"]', ["we met"]),
        ("<p>caf&eacute; &amp; <![CDATA[<b>]]><!-- no --> &#233;</p>", "p", ["café & <b> é"]),
    ],
)
def test_the_text_within_elements(content, field, expected):
    assert read(f"<a>{content}</a>", "a.xml", text_field=field, tokenize="whitespace") == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "ISO-8859-1", "UTF-16"])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding):
    content = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?><a><p>le café</p></a>'
    assert read(gzip.compress(content.encode(encoding)), "a.gz", text_field="p") == ["le café"]


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("content", "field", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>we &e;</a>', "a", "'other.txt' from outside the file"),
        ('<!DOCTYPE a SYSTEM "other.dtd"><a>we &e;</a>', "a", "'&e;' from outside the file"),
        (f'<!DOCTYPE a [<!ENTITY e0 "{"ha " * 99}">{LAUGHS}]><a>&e9;</a>', "a", "cannot be read as XML"),
        ("<a><p>we met</p>\n<p>we left", "p", "line 2"),
        ("<a><line>we met</line></a>", "p", "the elements with the most are 'line'"),
        ("<a>we met</a>", "a[", "name elements"),
    ],
    ids=range(6),
)
def test_xml_that_cannot_be_read_is_a_clear_error(content, field, cause):
    Path("other.txt").write_text("met")
    Path("other.dtd").write_text('<!ENTITY e "met">')
    with pytest.raises(InputError, match=cause):
        read(content, "a.xml", text_field=field)


def test_xml_is_not_held_whole():
    pieces = [b"<a>", *[b"<p>" + b"we met " * 300 + b"</p>"] * 300, b"</a>"]
    tracemalloc.start()
    found = sum(map(len, Elements("p", "a.xml").read(pieces)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == 300
    assert peak < sum(map(len, pieces)) / 4
