import gzip
from itertools import permutations
from pathlib import Path

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile

from ioukit import InputError, OptionError, evaluate_semantic
from tests.shapes import boxes, class_map, nifti

RNG = np.random.default_rng(2)
REFERENCE, PREDICTION = class_map(RNG, (9, 12, 7)), class_map(RNG, (9, 12, 7))
SPACING = (0.5, 0.75, 3.0)
TILT = np.array([[0.96, -0.28, 0], [0.28, 0.96, 0], [0, 0, 1]])
AFFINE = nibabel.affines.from_matvec(TILT * SPACING, [10, -20, 30])


def scores(reference, prediction, **options):
    result = evaluate_semantic(reference, prediction, metrics="dice,assd", quiet=True, **options)
    return pytest.approx(
        [result.value(m, k) for m in ("dice", "assd") for k in (1, 2, 3)], rel=1e-6
    )


CLEAN = scores(REFERENCE, PREDICTION, spacing=SPACING).expected


@pytest.fixture
def reference():
    return nifti("reference.nii.gz", REFERENCE, AFFINE)


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("flips", [(1, 1, 1), (-1, 1, 1), (1, -1, -1)])
def test_another_axis_order_is_brought_into_line(reference, order, flips):
    turned = nibabel.Nifti1Image(PREDICTION, AFFINE).as_reoriented(np.array([order, flips]).T)
    turned.to_filename("turned.nii")
    assert scores(reference, "turned.nii") == CLEAN
    warned = any(
        "orientation" in w for w in evaluate_semantic(reference, "turned.nii", quiet=True).warnings
    )
    assert warned == ((order, flips) != ((0, 1, 2), (1, 1, 1)))


@pytest.mark.parametrize("name", ["p.nrrd", "p.nhdr"])
def test_nrrd_meets_nifti(reference, name):
    lps = np.diag([-1, -1, 1, 1]) @ AFFINE
    header = {
        "space": "left-posterior-superior",
        "space directions": lps[:3, :3].T,
        "space origin": lps[:3, 3],
    }
    nrrd.write(name, PREDICTION, header)
    assert scores(reference, name) == CLEAN


def test_headers_as_other_tools_write_them(reference):
    in_metres = nibabel.Nifti2Image(PREDICTION, np.diag([1e-3, 1e-3, 1e-3, 1]) @ AFFINE)
    in_metres.header.set_xyzt_units("meter")
    in_metres.to_filename("metres.nii")
    scaled = nibabel.Nifti1Image(
        PREDICTION.astype(float), AFFINE + np.pad(np.full((3, 1), 4e-4), ((0, 1), (3, 0)))
    )
    scaled.set_data_dtype(np.int16)
    scaled.to_filename("scaled.nii")
    data = Path(nifti("fourth.nii", PREDICTION[..., None], AFFINE)).read_bytes()
    Path("members.nii.gz").write_bytes(gzip.compress(data[:500]) + gzip.compress(data[500:]))
    Path("not_zipped.nii.gz").write_bytes(data)
    for name in ("metres.nii", "scaled.nii", "fourth.nii", "members.nii.gz", "not_zipped.nii.gz"):
        assert scores(reference, name) == CLEAN, name


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (np.diag([1, 1, 1.1, 1]), "spacing"),
        (nibabel.affines.from_matvec(np.eye(3), [1, 0, 0]), "origin"),
    ],
)
def test_another_grid_is_refused_with_both_described(reference, change, fault):
    with pytest.raises(
        InputError,
        match=rf"other\.nii .* differ in {fault}.* 9 x 12 x 7.*reference\.nii\.gz has shape",
    ):
        evaluate_semantic(reference, nifti("other.nii", PREDICTION, AFFINE @ change))


def test_a_wrong_checksum_is_noticed(reference):
    data = bytearray(Path(reference).read_bytes())
    data[-6] ^= 1
    Path("flipped.nii.gz").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        evaluate_semantic(reference, "flipped.nii.gz")


def test_scans_have_their_own_defaults(reference):
    result = evaluate_semantic(reference, nifti("p.nii", PREDICTION, AFFINE))
    assert result.value("hd95") == result.value(
        "hd95", aggregation="case_mean", average="macro_foreground"
    )
    assert result.settings["unit"] == "mm"


def test_spacing_overrides_the_header(reference):
    assert (
        scores(reference, PREDICTION, spacing=2)
        == scores(REFERENCE, PREDICTION, spacing=(2, 2, 2)).expected
    )
    with pytest.raises(OptionError, match="2 values"):
        scores(reference, PREDICTION, spacing=(1, 2))


def test_millimetres_and_pixels_are_never_averaged(reference):
    with pytest.raises(InputError, match="unit of length"):
        scores([reference, REFERENCE], [PREDICTION, PREDICTION])


def test_calibrated_tiffs_give_their_spacing_and_a_printers_resolution_does_not():
    z, y, x = SPACING
    tifffile.imwrite(
        "ij.tif",
        REFERENCE,
        imagej=True,
        resolution=(1 / x, 1 / y),
        metadata={"axes": "ZYX", "spacing": z, "unit": "micron"},
    )
    tifffile.imwrite(
        "o.ome.tif",
        REFERENCE,
        metadata={"axes": "ZYX", "PhysicalSizeX": x, "PhysicalSizeY": y, "PhysicalSizeZ": z},
    )
    tifffile.imwrite("dpi.tif", REFERENCE, resolution=(72, 72))
    assert scores("ij.tif", PREDICTION) == CLEAN
    assert scores("o.ome.tif", PREDICTION) == CLEAN
    assert scores("dpi.tif", PREDICTION) == scores(REFERENCE, PREDICTION).expected


def test_names_come_from_a_nifti_label_table():
    image = nibabel.Nifti1Image(REFERENCE, AFFINE)
    table = b'<LabelTable><Label Key="2" Red="1"><![CDATA[spleen]]></Label></LabelTable>'
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension(0, table))
    image.to_filename("named.nii")
    assert evaluate_semantic("named.nii", "named.nii", labels="spleen").value("dice", "spleen") == 1


def test_slicer_segments_overlap_and_pair_by_name():
    def save(path, layers, *segments):
        header = {"kinds": ["list", "domain", "domain", "domain"]}
        for k, (name, layer, value) in enumerate(segments):
            header |= {
                f"Segment{k}_Name": name,
                f"Segment{k}_Layer": layer,
                f"Segment{k}_LabelValue": value,
            }
        nrrd.write(path, np.stack(layers), header)

    organ, lesion = boxes((4, 4, 4), np.s_[:3]), boxes((4, 4, 4), np.s_[1])
    save("a.seg.nrrd", [organ, lesion], ("organ", 0, 1), ("lesion", 1, 1))
    save("b.seg.nrrd", [organ + lesion], ("lesion", 0, 2), ("organ", 0, 1))
    result = evaluate_semantic("a.seg.nrrd", "b.seg.nrrd")
    assert [result.value("iou", "organ"), result.value("iou", "lesion")] == pytest.approx(
        [2 / 3, 1]
    )
    with pytest.raises(InputError, match="only by name"):
        evaluate_semantic("a.seg.nrrd", organ)
    assert evaluate_semantic("a.seg.nrrd", organ, binary=True).value("iou", 1) == 1


def test_a_segment_is_one_class_however_it_was_paired():
    header = {"Segment0_Name": "liver", "Segment0_Layer": 0, "Segment0_LabelValue": 2}
    nrrd.write("a.seg.nrrd", 2 * (REFERENCE > 0).astype(np.uint8), header)
    references = dict.fromkeys("abc", "a.seg.nrrd")
    predictions = {"a": "a.seg.nrrd", "b": 2 * (REFERENCE > 0)}
    result = evaluate_semantic(
        references, predictions, missing="empty", labels=[2], region="all=2", quiet=True
    )
    assert [result.value("dice", key) for key in (2, "liver", "all")] == pytest.approx([2 / 3] * 3)


def test_spacing_reconciles_calibrated_and_plain_files():
    for name, size in (("a.tif", 2), ("b.tif", 3)):
        tifffile.imwrite(
            name, REFERENCE[0], imagej=True, resolution=(size, size), metadata={"unit": "um"}
        )
    with pytest.raises(InputError, match="another spacing"):
        evaluate_semantic("a.tif", "b.tif")
    result = evaluate_semantic(
        ["a.tif", REFERENCE[0]], ["b.tif", REFERENCE[0]], spacing=2, metrics="hd"
    )
    assert result.value("hd") == 0


def test_nibabel_images_bring_their_geometry():
    images = [nibabel.Nifti1Image(side, AFFINE) for side in (REFERENCE, PREDICTION)]
    assert scores(images[0], images[1].as_reoriented([[1, -1], [0, 1], [2, 1]])) == CLEAN


def test_a_spacing_that_only_the_prediction_has_is_not_dropped_in_silence(reference):
    warnings = evaluate_semantic(PREDICTION, reference, quiet=True).warnings
    assert any("spacing is not used" in warning for warning in warnings)
