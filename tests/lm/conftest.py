from importlib import import_module

import pytest

import wordclust
from tests.conftest import missing


@pytest.fixture(scope="session")
def kaldilm():
    try:
        return import_module("kaldilm")
    except ImportError:
        return missing("needs Kaldi's arpa2fst: pip install '.[kenlm]'")


@pytest.fixture(scope="session")
def news():
    """Real text: 20,000 tokens to train on, and held-out text from other articles."""
    sentences = [[word for word in words if word != "<unk>"] for words in wordclust.read_corpus("ptb:valid")]
    return sentences[:950], sentences[1200:1700], sentences[2000:2600]
