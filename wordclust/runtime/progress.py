"""Progress bars: on a terminal only, and only for steps that last."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

tqdm.monitor_interval = 0


def progress(items: Iterable[Any] | None, description: str, total: int | None = None, unit: str = "it") -> Any:
    """Wrap `items` in a bar, or with None return a bar to `update` inside a `with` block."""
    return tqdm(items, description, total, leave=False, unit=unit, unit_scale=unit != "it", disable=None, delay=0.5)
