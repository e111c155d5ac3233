"""Drawing from the rows of a matrix of probabilities."""

import numpy as np
from scipy.sparse import csr_array


class Rows:
    def __init__(self, matrix: csr_array) -> None:
        self._matrix, self._sums = matrix, np.append(0, np.cumsum(matrix.data, dtype=np.float64))

    def draw(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A column from each of `rows`."""
        starts, stops = self._matrix.indptr[rows], self._matrix.indptr[rows + 1]
        chances = random.uniform(self._sums[starts], self._sums[stops])
        columns: np.ndarray = self._matrix.indices[
            (self._sums.searchsorted(chances, "right") - 1).clip(starts, stops - 1)
        ]
        return columns
