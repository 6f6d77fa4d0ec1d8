import numpy as np
import pytest

from ioukit import ops
from tests.ops.plain import MEASURES, drawn_boxes, drawn_masks, drawn_rotated

pytestmark = pytest.mark.peer


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_pycocotools(library, rng):
    peer = library("pycocotools.mask")
    boxes = drawn_boxes(rng, 60)
    sized = ops.box_convert(boxes, "xyxy", "xywh")
    np.testing.assert_allclose(ops.box_iou(boxes, boxes), peer.iou(sized, sized, [0] * 60))
    masks = drawn_masks(rng, 30, (50, 70))
    encoded = peer.encode(np.asfortranarray(masks.transpose(1, 2, 0), np.uint8))
    assert np.array_equal(ops.mask_iou(encoded, masks), peer.iou(encoded, encoded, [0] * 30))


def test_opencv(library, rng):
    peer = library("cv2").dnn
    boxes, scores = drawn_boxes(rng, 400), (rng.permutation(400) + 1) / 400
    sized, classes = ops.box_convert(boxes, "xyxy", "xywh"), rng.integers(3, size=400)
    assert np.array_equal(ops.nms(boxes, scores, 0.4), peer.NMSBoxes(sized, scores, 0, 0.4))
    theirs = peer.NMSBoxesBatched(sized, scores, classes, 0, 0.4)
    assert np.array_equal(ops.batched_nms(boxes, scores, classes, 0.4), theirs)


def test_opencv_soft_nms(library, rng):
    peer = library("cv2").dnn
    boxes, scores = drawn_boxes(rng, 100).round(), rng.random(100)
    sized = ops.box_convert(boxes, "xyxy", "xywh").astype(int)
    for code, options in ((1, {"method": "linear", "iou_threshold": 0.31}), (2, {})):
        lowered, kept = peer.softNMSBoxes(sized, scores, 0.001, 0.31, method=code)
        found = ops.soft_nms(boxes, scores, **options)
        assert np.array_equal(found[0], kept)
        np.testing.assert_allclose(found[1], lowered, rtol=1e-5)


def test_opencv_rotated_overlap(library, rng):
    peer = library("cv2")
    boxes = drawn_rotated(rng, 40)
    # OpenCV's angles turn clockwise.
    corners = [peer.boxPoints(((x, y), (w, h), -angle)) for x, y, w, h, angle in boxes]
    shared = np.array([peer.intersectConvexConvex(corners[0], other)[0] for other in corners[1:]])
    areas = boxes[:, 2] * boxes[:, 3]
    found = ops.rotated_box_iou(boxes[0], boxes[1:])[0]
    np.testing.assert_allclose(found, shared / (areas[0] + areas[1:] - shared), atol=1e-5)


@pytest.mark.parametrize("name", MEASURES)
def test_torchvision(name, rng):
    # PyPI's build needs the CUDA build of torch, so this one is never required.
    peer, torch = pytest.importorskip("torchvision.ops"), pytest.importorskip("torch")
    a, b = drawn_boxes(rng, 30), drawn_boxes(rng, 40)
    theirs = getattr(peer, name)(torch.from_numpy(a), torch.from_numpy(b))
    np.testing.assert_allclose(getattr(ops, name)(a, b), theirs, atol=1e-6)
