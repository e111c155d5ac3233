"""Count files, which stand in for a corpus and add up."""

from typing import TYPE_CHECKING

import msgspec
import numpy as np

from wordclust.runtime import store
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import PathLike, open_raw
from wordclust.text.settings import TextSettings
from wordclust.text.vocabulary import Vocabulary

if TYPE_CHECKING:  # loading a plain model needs StoredMatrix's name, and should not wait for scipy
    from scipy.sparse import csr_array

    from wordclust.counts.pairs import Counts

KIND, VERSION = "counts", 2  # version 1 lacks only settings that have defaults


class StoredMatrix(msgspec.Struct):
    """A CSR matrix in a stored file."""

    values: np.ndarray
    columns: np.ndarray
    starts: np.ndarray
    width: int

    @classmethod
    def of(cls, matrix: "csr_array") -> "StoredMatrix":
        return cls(matrix.data, matrix.indices, matrix.indptr, int(matrix.shape[1]))

    def view(self) -> "csr_array":
        """Checked, since scipy trusts its indices."""
        from scipy.sparse import csr_array

        matrix = csr_array((self.values, self.columns, self.starts), (len(self.starts) - 1, self.width))
        matrix.check_format()
        return matrix


class _StoredCounts(msgspec.Struct):
    settings: TextSettings
    vocabulary: Vocabulary
    pairs: list[StoredMatrix]


def write_counts(counts: "Counts", path: PathLike) -> None:
    pairs = [StoredMatrix.of(matrix) for matrix in counts.pairs]
    store.save(path, KIND, VERSION, _StoredCounts(counts.settings, counts.vocabulary, pairs))


def read_counts(path: PathLike) -> "Counts":
    from wordclust.counts.pairs import Counts

    with open_raw(path) as stream:
        stored: _StoredCounts = store.read(stream, path, KIND, {1: _StoredCounts, VERSION: _StoredCounts})
    try:
        pairs = [matrix.view().copy() for matrix in stored.pairs]
        whole = all(np.array_equal(pairs[0].sum(axis), stored.vocabulary.counts) for axis in (0, 1))
    except (ValueError, IndexError):
        whole = False
    if not whole:
        raise InputError(f"{path} is damaged: count the text again")
    return Counts(str(path), stored.settings, stored.vocabulary, pairs)
