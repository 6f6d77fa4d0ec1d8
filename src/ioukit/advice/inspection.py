"""How files will be read, without scoring them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ioukit.io.dataset import Gathering, gather, named_references
from ioukit.io.detections.formats import SideReading, holds_masks, read_side
from ioukit.io.detections.sides import Joining, read_sides
from ioukit.io.formats import RASTER_EXTENSIONS, extension
from ioukit.io.geometry import placement
from ioukit.io.labels import Reading, decode, fetch
from ioukit.results.blocks import Block
from ioukit.tasks.reading import CaseReader
from ioukit.types.case import Absent, Case, Source
from ioukit.types.detections import Detections
from ioukit.types.errors import InputError
from ioukit.types.notes import summarise_notes
from ioukit.types.text import counted, dimensions, listed


def inspect(
    reference: Path,
    predictions: Sequence[Path],
    layout: tuple[str, ...],
    reading: Reading,
    limit: int,
) -> list[Block]:
    if not holds_masks(reference):
        return _of_detections(reference, predictions)
    if predictions:
        return _of_pairs(reference, predictions, layout, reading, limit)
    sources = named_references(reference, RASTER_EXTENSIONS, next(iter(layout), None))
    shown = [_described(name, source, reading) for name, source in list(sources.items())[:limit]]
    more = f"; the first {limit}" if len(sources) > limit else ""
    return [Block(f"{reference}: {counted(len(sources), 'case')}{more}"), *shown]


def _described(name: str, source: Source, reading: Reading) -> Block:
    return Block(
        "\n  ".join([name, *(f"{key:<9} {text}" for key, text in _facts(source, reading))]),
        verbatim=True,
    )


def _facts(source: Source, reading: Reading) -> Iterator[tuple[str, str]]:
    try:
        raster = fetch(source, reading)
        kind = extension(source.name)[1:] if isinstance(source, Path) else source.value.layout
        yield "stored", f"{kind}, {dimensions(raster.values.shape)}, {raster.values.dtype.name}"
        decoded = decode(source, raster, reading)
        labels, geometry = decoded.labels, decoded.labels.geometry
        yield (
            "grid",
            placement(labels) + (", to be fitted to its partner" if geometry.partial else ""),
        )
    except InputError as error:
        yield "refused", str(error)
        return
    ids = sorted({value for layer in labels.layers for value in np.unique(layer.pixels).tolist()})
    names = dict(labels.names) | {segment.value: segment.name for segment in labels.segments}
    titles = [f"{int(value)} {names.get(value, '')}".strip() for value in ids]
    layers = f", in {len(labels.layers)} layers" if len(labels.layers) > 1 else ""
    yield "labels", f"{counted(len(ids), 'value')}{layers}: {listed(titles, 12)}"
    yield from (("inferred", note.text) for note in decoded.notes)


def _of_pairs(
    reference: Path,
    predictions: Sequence[Path],
    layout: tuple[str, ...],
    reading: Reading,
    limit: int,
) -> list[Block]:
    dataset = gather(reference, list(predictions), Gathering("empty", layout=layout))
    cases = list(dataset.cases)
    blocks = [
        Block(
            f"{counted(len(cases), 'case')}"
            + (f"; the first {limit}" if len(cases) > limit else "")
        )
    ]
    for case in cases[:limit]:
        blocks.append(
            Block(
                "\n  ".join([f"{case.name}: {case.reference}", *_partners(case, reading)]),
                verbatim=True,
            )
        )
    return [
        *blocks,
        *(Block(text.split(" It was ")[0].split(" They were ")[0]) for text in dataset.warnings),
    ]


def _partners(case: Case, reading: Reading) -> Iterator[str]:
    for source in case.predictions:
        if isinstance(source, Absent):
            yield "no prediction"
            continue
        try:
            reader = CaseReader(Case(case.name, case.reference, (source,)), reading)
            reader.prediction(0)
        except InputError as error:
            yield f"{source}: refused: {error}"
        else:
            yield f"{source}: fits"
            yield from (f"  {text}" for text in summarise_notes(reader.notes))


def _of_detections(reference: Path, predictions: Sequence[Path]) -> list[Block]:
    sides = [read_side(path, str(path), SideReading()) for path in (reference, *predictions)]
    blocks = [Block("\n  ".join([side.source, *_about(side)]), verbatim=True) for side in sides]
    if predictions:
        solid = sides[0].numbers("box").shape[1:] == (6,)
        how = SideReading(shape="box3d" if solid else "box")
        joined = read_sides(reference, list(predictions), Joining(how, how, missing="empty"))
        for found in joined.predictions.values():
            images = counted(len(np.unique(found["image"])), "image")
            blocks.append(
                Block(
                    f"{found.source} has detections on {images} of the reference's "
                    f"{len(found.images):,}."
                )
            )
            blocks += map(Block, found.warnings)
    return blocks


def _about(side: Detections) -> Iterator[str]:
    has = {"box": "boxes", "keypoints": "keypoints", "score": "scores"}
    held = [word for key, word in has.items() if not np.isnan(side.numbers(key)).all()]
    held += ["masks or polygons"] if side.outlines is not None and side.outlines.kinds.any() else []
    yield f"format    {side.format}, in {'shares of the image' if side.normalised else 'pixels'}"
    yield f"images    {len(side.images):,}: {listed([i.file or i.name for i in side.images], 3)}"
    yield f"classes   {len(side.categories):,}: {listed(side.categories, 8)}"
    yield f"objects   {len(side):,}" + (f", with {listed(held)}" if held else "")
