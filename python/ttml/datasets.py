"""Samples, and the order in which they are served."""

from collections.abc import Callable, Iterator
from typing import Any

from ttml._native import BatchOrder
from ttml._native import InMemoryTokenDataset as InMemoryTokenDataset


class DataLoader(BatchOrder):
    """Batches of anything that has a length and an index. Each iteration is an epoch, whose last batch may be short."""

    def __init__(
        self, dataset: Any, batch_size: int, shuffle: bool = False, collate_fn: Callable[[list[Any]], Any] = list
    ) -> None:
        super().__init__(len(dataset), batch_size, shuffle)
        self.dataset = dataset
        self.collate_fn = collate_fn

    def __iter__(self) -> Iterator[Any]:
        epoch = self._begin_epoch()
        for batch in range(epoch.taken, len(self)):
            yield self.collate_fn([self.dataset[index] for index in self._take(epoch, batch)])
