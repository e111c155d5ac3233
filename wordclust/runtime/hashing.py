"""The one hash function and the one hash table.

A key is a 64-bit hash, and stands for what was hashed: as in KenLM, two things with one key are taken to be the same.
A table is an array of records with a field `key`, which is 0 in a free slot. It is searched by linear probing.
"""

import numpy as np

from wordclust.runtime.jit import inlined, inner_kernel, prefetch

SEED = np.uint64(0x243F6A8885A308D3)  # the key of the empty sequence
ABSENT = -1
AHEAD = 16  # keys between asking memory for a slot and reading it

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # model files hold keys that were made with it
NUMBERED = np.dtype([("key", np.uint64), ("number", np.int64)])


class KeyTable:
    """A number for each of at most `size` keys. The first bits of the keys must be evenly spread."""

    def __init__(self, size: int) -> None:
        self.slots = np.zeros(2 * size + 1, NUMBERED)

    def add(self, keys: np.ndarray, numbers: np.ndarray | None = None) -> np.ndarray:
        """Give new keys their `numbers`, or else their positions. Returns what `find` gave just before each."""
        return self._look_up(keys, np.arange(len(keys)) if numbers is None else numbers.astype(np.int64))

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The number of each key, or `ABSENT`."""
        return self._look_up(keys.reshape(-1), np.zeros(0, np.int64)).reshape(keys.shape)

    def _look_up(self, keys: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        found = np.empty(len(keys), np.int32)
        _look_up(self.slots, np.require(keys, np.uint64, ("C", "W")), numbers, found)
        return found


def spread(numbers: np.ndarray) -> np.ndarray:
    """A key for each of some numbers from 0 up. No two have the same."""
    return np.asarray((numbers.astype(np.uint64) + 1) * _MULTIPLIER)


@inlined
def hash_step(key: np.uint64, symbol: int | np.integer) -> np.uint64:
    """The key of a sequence, from the key of all but its last symbol."""
    return (key ^ key >> np.uint64(32) ^ np.uint64(symbol)) * _MULTIPLIER


@inlined
def _home_slot(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """Where the search for `key` starts."""
    return (key >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32)


@inlined
def fetch_slot(slots: np.ndarray, key: np.uint64) -> None:
    """Start reading what `find_slot` will need. A search often runs on into the next line of the cache."""
    prefetch(slots, _home_slot(slots, key))
    prefetch(slots, _home_slot(slots, key) + np.uint64(2))


@inlined
def find_slot(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """The slot that holds `key`, or else the free one in which it belongs. A table must never be full."""
    slot = _home_slot(slots, key)
    while slots[slot].key != key and slots[slot].key:
        slot += np.uint64(1)
        if slot == np.uint64(len(slots)):
            slot = np.uint64(0)
    return slot


@inner_kernel
def _look_up(slots: np.ndarray, keys: np.ndarray, numbers: np.ndarray, found: np.ndarray) -> None:
    for i in range(len(keys)):
        if i + AHEAD < len(keys):
            fetch_slot(slots, keys[i + AHEAD])
        slot = slots[find_slot(slots, keys[i])]
        found[i] = slot.number if slot.key else ABSENT
        if len(numbers) and not slot.key:
            slot.key, slot.number = keys[i], numbers[i]
