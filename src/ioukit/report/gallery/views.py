"""Where to look: the planes through a case's largest error, and how each is turned."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from nibabel.orientations import io_orientation
from scipy import ndimage

from ioukit.report.gallery.scene import Scene
from ioukit.tasks.froc.masks import occupied
from ioukit.types.arrays import Array, Bools

Box = tuple[slice, ...]

_SEARCHED_PIXELS = 1 << 21
_ENDS = ("RL", "AP", "SI")  # of the world's axes; the first goes to the left or to the top
_PLANES = ("sagittal", "coronal", "axial")  # by the world's axis that each cuts


@dataclass(frozen=True, slots=True)
class Axis:
    length: int
    step: float
    name: str
    world: int | None = None  # which of the patient's axes it follows, if the file says
    reversed: bool = False  # on the page


@dataclass(frozen=True, slots=True)
class View:
    """A rectangle of one plane."""

    title: str
    index: tuple[int | slice, ...]
    rows: Axis
    columns: Axis
    transposed: bool

    def cut(self, array: Array) -> Array:
        plane = array[self.index].T if self.transposed else array[self.index]
        return plane[:: -1 if self.rows.reversed else 1, :: -1 if self.columns.reversed else 1]

    @property
    def pixels(self) -> tuple[int, int]:
        first, second = (s.stop - s.start for s in self.index if isinstance(s, slice))
        return (second, first) if self.transposed else (first, second)

    @property
    def extent(self) -> tuple[float, float]:
        """Height and width, in the unit of the spacing."""
        return self.pixels[0] * self.rows.step, self.pixels[1] * self.columns.step

    @property
    def marks(self) -> dict[str, str]:
        """What lies beyond each edge."""
        if self.rows.world is not None and self.columns.world is not None:
            letters = _ENDS[self.rows.world] + _ENDS[self.columns.world]
            return dict(zip(("top", "bottom", "left", "right"), letters, strict=True))
        return {"bottom": self.rows.name, "right": self.columns.name} if len(self.index) > 2 else {}


def axes_of(scene: Scene) -> list[Axis]:
    frame, affine = scene.frame, scene.geometry.affine
    spatial = sorted(frame.axes)
    # Only scans are measured in millimetres, and their axes are i, j and k.
    names = "ijk" if scene.geometry.unit == "mm" else "zyx"[-len(spatial) :]
    turns = None if affine is None or spatial[-1] > 2 else io_orientation(affine)
    axes = []
    for name, k in zip(names, spatial, strict=False):
        world = (None, False) if turns is None else (int(turns[k, 0]), bool(turns[k, 1] > 0))
        axes.append(Axis(frame.array_shape[k], frame.array_spacing[k], name, *world))
    return axes


def planes(axes: Sequence[Axis], box: Box, point: Sequence[int]) -> Iterator[View]:
    """One for an image. For a volume three through `point`, turned as radiologists read them."""
    views = []
    for pair in combinations(range(len(axes)), 2):
        first, second = (axes[k] for k in pair)
        index = tuple(box[k] if k in pair else point[k] for k in range(len(axes)))
        title, order = "", 0
        for k in set(range(len(axes))) - set(pair):
            world = axes[k].world
            title = f"{'' if world is None else _PLANES[world] + ', '}{axes[k].name} = {point[k]}"
            order = k if world is None else -world
        transposed = (second.world or 0) > (first.world or 0)
        rows, columns = (second, first) if transposed else (first, second)
        views.append((order, View(title, index, rows, columns, transposed)))
    return (view for _, view in sorted(views, key=lambda entry: entry[0]))


def around(axes: Sequence[Axis], box: Box, margin: float, least: float = 0) -> Box:
    """A cube about `box`, by the spacing, moved to lie within the image and cut where it cannot."""
    side = max(max((s.stop - s.start) * a.step for s, a in zip(box, axes, strict=True)), least)
    found = []
    for own, axis in zip(box, axes, strict=True):
        length = min(math.ceil(side * (1 + 2 * margin) / axis.step), axis.length)
        start = min(max((own.start + own.stop - length) // 2, 0), axis.length - length)
        found.append(slice(start, start + length))
    return tuple(found)


def largest_error(wrong: Bools, axes: Sequence[Axis]) -> tuple[int, ...]:
    """The deepest point of the largest connected error. A large case is searched at a stride."""
    box = occupied(wrong)
    inside = wrong[box]
    stride = math.ceil((inside.size / _SEARCHED_PIXELS) ** (1 / wrong.ndim))
    coarse = inside[(slice(None, None, stride),) * wrong.ndim]
    if coarse.any():
        pieces = ndimage.label(coarse)[0]
        largest = pieces == np.bincount(pieces.ravel())[1:].argmax() + 1
        within = occupied(largest)
        depth = ndimage.distance_transform_edt(np.pad(largest[within], 1), [a.step for a in axes])
        deepest = np.unravel_index(depth.argmax(), depth.shape)
        point = [(own.start + k - 1) * stride for own, k in zip(within, deepest, strict=True)]
    else:
        point = list(np.unravel_index(inside.argmax(), inside.shape))
    return tuple(int(own.start + k) for own, k in zip(box, point, strict=True))
