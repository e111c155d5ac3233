"""exp and log for kernels, to float32's precision. Unlike the library's, a loop over these is vectorized."""

import numpy as np

from wordclust.runtime.jit import inlined

_LOWEST_EXPONENT = -30.0  # `vector_exp` of anything lower is that of this, so it is never 0

_real = np.float32
_MANTISSA_BITS, _BITS_OF_1, _BITS_OF_ROOT_OF_HALF = 23, 0x3F800000, 0x3F3504F3
_LOG_2 = np.log(2.0)


@inlined
def vector_exp(x: np.float32) -> np.float32:
    """For x up to 0. It is 2^-halvings · exp(r), with r small enough for a short series."""
    x = x if x > _real(_LOWEST_EXPONENT) else _real(_LOWEST_EXPONENT)
    halvings = np.int32(_real(0.5) - x * _real(1 / _LOG_2))
    r = x + _real(halvings) * _real(_LOG_2)
    series = _real(1 / 6) + r * (_real(1 / 24) + r * (_real(1 / 120) + r * _real(1 / 720)))
    series = _real(1) + r * (_real(1) + r * (_real(1 / 2) + r * series))
    return series * np.int32(_BITS_OF_1 - (halvings << _MANTISSA_BITS)).view(np.float32)


@inlined
def vector_log(x: np.float32) -> np.float32:
    """For x above 0. It is 2^power · m with m near 1, and log(m) = 2 artanh((m - 1) / (m + 1))."""
    bits = _real(x).view(np.int32)
    power = np.int32(np.int32(bits - _BITS_OF_ROOT_OF_HALF) >> _MANTISSA_BITS)
    m = np.int32(bits - (power << _MANTISSA_BITS)).view(np.float32)
    z = (m - _real(1)) / (m + _real(1))
    series = _real(2) + z * z * (_real(2 / 3) + z * z * (_real(2 / 5) + z * z * _real(2 / 7)))
    return _real(power) * _real(_LOG_2) + z * series
