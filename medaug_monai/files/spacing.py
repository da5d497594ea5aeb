"""A few of many files, to stand for all."""

from collections.abc import Sequence


def evenly_spaced[Item](items: Sequence[Item], most: int) -> list[Item]:
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]
