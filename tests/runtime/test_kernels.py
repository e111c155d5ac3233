"""The shared kernels, against Python's own dict, split, float and sort."""

import os
import subprocess
import sys

import numpy as np
import pytest

from tests.samples import ROOT
from wordclust.runtime.hashing import ABSENT, KeyTable
from wordclust.runtime.sorting import number_pairs, order_pairs
from wordclust.text.batch import split_whitespace
from wordclust.vectors.word2vec import parse_rows


def test_a_key_keeps_its_first_number():
    """Keys that all start at the last slot have to wrap round."""
    keys = np.uint64(2**64 - 1) - np.array([0, 1, 2, 1, 3, 0], np.uint64)
    table = KeyTable(4)
    assert table.add(keys).tolist() == [ABSENT, ABSENT, ABSENT, 1, ABSENT, 0]
    assert table.find(np.append(keys, np.uint64(7))).tolist() == [0, 1, 2, 1, 4, 0, ABSENT]


def test_words_that_differ_in_any_byte_stay_apart():
    random = np.random.default_rng(0)
    letters = np.array(list("aaaaaaaaaaab!\x01\x02é"))
    words = ["".join(random.choice(letters, length)) for length in random.integers(1, 26, 5000)]
    words += [f"aaaaaaa{i}aaa{j}aaa{k}" for i in range(10) for j in range(10) for k in range(10)]
    text = "".join(word + random.choice([" ", "\t", "\x1c", " \r ", "\u2003"]) for word in words)
    batch = split_whitespace(text)
    assert [batch.words[index] for index in batch.ids[:-1]] == text.split()


def test_decimals_are_read_as_python_reads_them():
    numbers = ["0", "-1.5", "+.25", "3.", "1e3", "-2.5E-3", "7e+02", "1e-400", "0.123456789012345678"]
    assert parse_rows(f"word {' '.join(numbers)}".encode(), len(numbers))[1][0] == pytest.approx([*map(float, numbers)])
    for fault in ("-", ".", "1e", "1e+", "1,5", "1.2.3", "nan"):
        with pytest.raises(ValueError, match="not a word"):
            parse_rows(f"word {fault}\n".encode(), 1)


@pytest.mark.parametrize(("size", "firsts", "seconds"), [(0, 1, 1), (20, 3, 3), (5000, 1, 2**31), (5000, 90, 300)])
def test_pairs_are_sorted_stably(size, firsts, seconds):
    pairs = np.random.default_rng(0).integers(0, (firsts, seconds), (size, 2), np.int32)
    assert order_pairs(*pairs.T).tolist() == np.lexsort(pairs.T[::-1]).tolist()
    *distinct, numbers = number_pairs(*pairs.T)
    assert list(zip(*distinct, strict=True)) == sorted(set(map(tuple, pairs)))
    assert np.column_stack(distinct)[numbers].tolist() == pairs.tolist()


def test_the_run_that_compiles_rounds_as_later_ones_do(tmp_path):
    code = """
import numpy as np
from wordclust.lm.mixture.components.exponential.component import _Member
from wordclust.lm.mixture.components.exponential.training import plan_outputs
random = np.random.default_rng(0)
member = _Member(plan_outputs(np.arange(999) % 37, np.full(999, 5), random))
print(member.score(random.random((50, 128), np.float32), np.ones((50, 1), np.int32)).words.tolist())
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=environment) for _ in range(2))
    assert first == second
