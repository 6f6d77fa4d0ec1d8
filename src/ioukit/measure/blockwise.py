"""Measures chunked layers: the same work on each block, and a merge of what it finds."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from ioukit.measure.executors import Merge, Workers, executor_of
from ioukit.types.blocks import Block, Grid
from ioukit.types.chunked import grid_of
from ioukit.types.label_map import Layer

Out = TypeVar("Out")


def over_blocks(
    work: Callable[..., Out], merge: Merge[Out], layers: Sequence[Layer], workers: Workers
) -> Out:
    """`work` gets the layers and then a block."""
    grid = grid_of(*(layer.pixels for layer in layers))
    return over_grid(partial(work, *layers), merge, grid, workers)


def over_grid(work: Callable[[Block], Out], merge: Merge[Out], grid: Grid, workers: Workers) -> Out:
    return executor_of(workers).reduce(partial(_on_block, work, grid), merge, len(grid))


def _on_block(work: Callable[[Block], Out], grid: Grid, index: int) -> Out:
    return work(grid[index])
