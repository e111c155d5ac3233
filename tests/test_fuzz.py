"""Each mangled file gives a result or a clear error. Set FUZZ_ROUNDS for a longer run."""

import os
import random
from pathlib import Path

import pytest

import wordclust
from tests.samples import odd_text
from wordclust import InputError
from wordclust.experiment.config import read_config

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
TEXT = odd_text()[:20]
PIECES = [*b"\t \n0-1.:,[]{}\"'=#\0\xff", b"1e999", b"nan", b"9" * 30, b"true", b"[[run]]\n", b"-1", "٣".encode()]
CONFIG = """[corpus]
train = ["a.txt", "b.txt"]
lowercase = true
seed = 3
[model]
order = [2, 3]
[[run]]
method = ["em", "ensemble"]
k = [5, 10]
variance = 0.9
"""


def mangle(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        place, piece = chance.randrange(len(content) + 1), chance.choice(PIECES)
        other = chance.randrange(len(content) + 1)
        piece = bytes([piece]) if isinstance(piece, int) else piece
        removed, added = chance.choice(
            [
                (0, piece),
                (len(piece), piece),
                (chance.randint(1, 9), b""),
                (0, content[other : other + 12]),
                (9999, b""),
            ]
        )
        content[place : place + removed] = added
    return bytes(content)


def use_classes(path):
    classes = wordclust.read_classes(path)
    if classes.has_tree:
        wordclust.draw_tree(classes)
    wordclust.evaluate(wordclust.train(TEXT, TEXT, classes=classes), TEXT)
    wordclust.draw_tree(classes, corpus=TEXT)


def use_vectors(path):
    vectors = wordclust.read_vectors(path)
    vectors.similar(vectors.words[0])


KINDS = {
    **{
        format: (lambda path, format=format: wordclust.cluster(TEXT, 4, method="em").save(path, format), use_classes)
        for format in ("tsv", "paths", "srilm", "soft")
    },
    "vec": (lambda path: wordclust.word_vectors(TEXT, dims=3).save(path), use_vectors),
    "bin": (lambda path: wordclust.word_vectors(TEXT, dims=3).save(path), use_vectors),
    "model": (lambda path: wordclust.train(TEXT, cache=True).save(path), lambda path: wordclust.evaluate(path, TEXT)),
    "counts": (lambda path: wordclust.count(TEXT, path), lambda path: wordclust.cluster(path, 2)),
    "toml": (lambda path: path.write_text(CONFIG), read_config),
    "tagged": (
        lambda path: path.write_text("# a\n1\tnan\t_\tX\t_\t_\t_\t_\t_\t_\n2\t$\t_\tY\t_\t_\t_\t_\t_\t_\n"),
        lambda path: wordclust.score_classes(wordclust.cluster(TEXT, 2, method="random"), tagged=path),
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_mangled_files(kind):
    (write, use), path, chance = KINDS[kind], Path(f"file.{kind}"), random.Random(kind)
    write(path)
    use(path)
    whole, messages = path.read_bytes(), []
    for _ in range(ROUNDS):
        path.unlink()
        path.write_bytes(mangle(whole, chance))
        try:
            use(path)
        except InputError as error:
            messages.append(str(error))
    assert messages
    assert not [message for message in messages if "\n" in message]
