"""A sparse matrix in a stored file."""

from typing import TYPE_CHECKING

import msgspec
import numpy as np

if TYPE_CHECKING:  # loading a plain model needs StoredMatrix's name, and should not wait for scipy
    from scipy.sparse import csr_array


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
