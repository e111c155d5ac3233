"""Synthetic speech, and two recognizers that turn it into words with an ARPA file.

Recognizing is slow, so audio, acoustic scores and hypotheses are kept in a folder, each under a hash of all that it
depends on.
"""

import hashlib
import subprocess
import wave
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pocketsphinx

from benchmarks.corpora import Sentence

VOICES = ("awb", "kal16", "rms", "slt")  # those of flite's general voices that speak at 16 kHz
CTC_MODEL = "facebook/wav2vec2-base-960h"
_RATE = 16_000
_BEAM = {"beam_size": 100, "beam_size_token": 12, "beam_threshold": 25}


def speak(sentences: Sequence[Sentence], folder: Path) -> list[Path]:
    """A WAV file of each sentence. The voices take turns."""

    def recording(text: str, voice: str) -> Path:
        def write(path: Path) -> None:
            subprocess.run(["flite", "-voice", voice, "-t", text, "-o", path], check=True)

        return _kept(folder, (text, voice), ".wav", write)

    return [recording(" ".join(words), voice) for words, voice in zip(sentences, cycle(VOICES))]


def pronounced_words() -> set[str]:
    """The words of the CMUdict that comes with pocketsphinx."""
    return {line.split()[0] for line in Path(pocketsphinx.Config()["dict"]).read_text("utf-8").splitlines()}


@dataclass
class Sphinx:
    """pocketsphinx with its own English model, dictionary and weights."""

    arpa: Path
    folder: Path

    def transcribe(self, recordings: Sequence[Path]) -> list[Sentence]:
        def hypothesis(recording: Path) -> str:
            self._decoder.reinit_feat()  # forget the last voice
            self._decoder.start_utt()
            self._decoder.process_raw(_samples(recording).tobytes(), full_utt=True)
            self._decoder.end_utt()
            best = self._decoder.hyp()
            return best.hypstr if best else ""

        return _transcripts(self.folder, self.arpa, version("pocketsphinx"), recordings, hypothesis)

    def built_bytes(self) -> int:
        model, built = pocketsphinx.NGramModel.readfile(str(self.arpa)), self.arpa.with_suffix(".lm.bin")
        model.write(str(built), pocketsphinx.NGramModel.str_to_type("bin"))
        return built.stat().st_size

    @cached_property
    def _decoder(self) -> pocketsphinx.Decoder:
        return pocketsphinx.Decoder(lm=str(self.arpa), loglevel="FATAL")


@dataclass
class Ctc:
    """wav2vec 2.0's letter scores, searched by flashlight's lexicon decoder. The file's words are in lower case."""

    arpa: Path
    folder: Path
    words: Sequence[str]

    def transcribe(self, recordings: Sequence[Path], lm_weight: float, word_score: float) -> list[Sentence]:
        from flashlight.lib.text import decoder as flashlight

        settings = {"lm_weight": lm_weight, "word_score": word_score, "unk_score": -np.inf, "sil_score": 0} | _BEAM
        options = flashlight.LexiconDecoderOptions(
            **settings, log_add=True, criterion_type=flashlight.CriterionType.CTC
        )

        def hypothesis(recording: Path) -> str:
            (model, trie), letters = self._lexicon, _letters()
            unknown = len(self.words)
            search = flashlight.LexiconDecoder(options, trie, model, letters["|"], letters["<pad>"], unknown, [], False)
            scores = letter_scores(recording, self.folder)
            best = search.decode(scores.ctypes.data, *scores.shape)[0]
            return " ".join(self.words[word] for word in best.words if word >= 0)

        return _transcripts(self.folder, self.arpa, (CTC_MODEL, settings), recordings, hypothesis)

    @cached_property
    def _lexicon(self) -> tuple[Any, Any]:
        """The language model, and a trie of spellings in which each prefix has its best word's score."""
        from flashlight.lib.text.decoder import SmearingMode, Trie
        from flashlight.lib.text.decoder.kenlm import KenLM
        from flashlight.lib.text.dictionary import Dictionary

        letters = _letters()
        model, trie = KenLM(str(self.arpa), Dictionary([*self.words, "<unk>"])), Trie(len(letters), letters["|"])
        no_history = model.start(True)
        for number, word in enumerate(self.words):
            trie.insert([letters[letter] for letter in f"{word}|"], number, model.score(no_history, number)[1])
        trie.smear(SmearingMode.MAX)
        return model, trie


def letter_scores(recording: Path, folder: Path) -> np.ndarray:
    """Log probabilities, of shape (frames, letters)."""

    def write(path: Path) -> None:
        import torch

        processor, model = _wav2vec()
        audio = processor(_samples(recording) / 2**15, sampling_rate=_RATE, return_tensors="pt")
        with torch.inference_mode():
            np.save(path, model(audio.input_values).logits[0].log_softmax(-1).numpy())

    return np.load(_kept(folder, (CTC_MODEL, _digest(recording)), ".npy", write))


@cache
def _wav2vec() -> tuple[Any, Any]:
    from transformers import AutoFeatureExtractor, Wav2Vec2ForCTC

    return AutoFeatureExtractor.from_pretrained(CTC_MODEL), Wav2Vec2ForCTC.from_pretrained(CTC_MODEL)


@cache
def _letters() -> dict[str, int]:
    """The column of each letter. `|` ends a word, and `<pad>` is CTC's blank."""
    from transformers import AutoTokenizer

    return {letter.lower(): column for letter, column in AutoTokenizer.from_pretrained(CTC_MODEL).get_vocab().items()}


def _samples(recording: Path) -> np.ndarray:
    with wave.open(str(recording)) as audio:
        if audio.getframerate() != _RATE:
            raise RuntimeError(f"{recording} is not at {_RATE} Hz: flite needs the voices {', '.join(VOICES)}")
        return np.frombuffer(audio.readframes(audio.getnframes()), "<i2")


def _transcripts(
    folder: Path, arpa: Path, settings: object, recordings: Sequence[Path], hypothesis: Callable[[Path], str]
) -> list[Sentence]:
    def write(path: Path) -> None:
        path.write_text("".join(f"{hypothesis(recording)}\n" for recording in recordings), "utf-8")

    kept = _kept(folder, (settings, *map(_digest, (arpa, *recordings))), ".txt", write)
    return [line.split() for line in kept.read_text("utf-8").splitlines()]


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _kept(folder: Path, inputs: object, suffix: str, write: Callable[[Path], None]) -> Path:
    """The file that `write` makes of these inputs. It is made only once."""
    path = folder / f"{hashlib.sha256(repr(inputs).encode()).hexdigest()[:24]}{suffix}"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        write(unfinished := path.with_suffix(f".part{suffix}"))
        unfinished.replace(path)
    return path
