from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ioukit import InputError, ops
from tests.ops.plain import MEASURES, drawn_boxes
from tests.shapes import seeds

pytestmark = pytest.mark.peer
STDS = (0.033, 0.033, 0.067, 0.067)


def true_gradient(name):
    return {"constant_weight": False} if name.startswith("complete") else {}


@given(rng=seeds, axes=st.sampled_from([2, 3]), whole=st.booleans())
def test_tensors_give_what_arrays_give(torch, ik, device, rng, axes, whole):
    def same(name, *arguments, **options):
        tensors = [
            torch.tensor(each, device=device) if isinstance(each, np.ndarray) else each
            for each in arguments
        ]
        found = getattr(ik, name)(*tensors, **options)
        expected = np.asarray(getattr(ops, name)(*arguments, **options))
        torch.testing.assert_close(
            found, torch.tensor(expected, device=device), atol=1e-12, rtol=1e-12
        )

    a, b = np.split(drawn_boxes(rng, 20, axes, whole), 2)
    scores, stds = rng.random(10), [0.1] * axes + [0.2] * axes
    for name in MEASURES:
        same(name, a, b[:3])
        same(name, a[0], b)
        same(name, a[0], b[0])
        same(name, a[:0], b)
        same(name, a, b, aligned=True)
    for formats in product(["xyxy", "xywh", "cxcywh"], repeat=2):
        same("box_convert", a, *formats)
    same("encode_deltas", a, b, stds)
    same("decode_deltas", a, b - 5, stds)
    same("assign_boxes", a, b[:4], 0.4, 0.1, low_quality=0.05)
    same("assign_boxes", a, b[:0])
    same("nms", a, scores, 0.1)
    same("batched_nms", a, scores, np.arange(10) % 2, 0.1)
    same("dice_from_iou", scores)
    same("iou_from_dice", scores)


def test_soft_nms(torch, ik, device):
    boxes = torch.tensor([[0, 0, 4, 2], [2, 0, 4, 2]], device=device)
    scores = torch.tensor([0.75, 1], dtype=torch.bfloat16, device=device, requires_grad=True)
    kept, lowered = ik.soft_nms(boxes, scores, method="linear")
    assert (kept.tolist(), lowered.tolist()) == ([1, 0], [1, 0.375])
    assert kept.device == lowered.device == boxes.device


def test_batches(torch, ik):
    boxes = torch.tensor(drawn_boxes(np.random.default_rng(0), 12)).reshape(2, 6, 4)
    assert torch.equal(ik.box_iou(boxes, boxes[:, :2])[1], ik.box_iou(boxes[1], boxes[1, :2]))
    torch.testing.assert_close(ik.decode_deltas(boxes[0], ik.encode_deltas(boxes[0], boxes)), boxes)


def test_worked_losses(torch, ik):
    a, b = torch.tensor([[0, 0, 4, 2]] * 2), torch.tensor([[1, 1, 3, 5], [0, 0, 4, 2]])
    for name, value in zip(MEASURES, [0.142857, -0.157143, 0.045296, 0.017817], strict=True):
        loss = getattr(ik, f"{name}_loss")
        assert loss(a, b, "none").tolist() == pytest.approx([1 - value, 0], abs=1e-6)
        assert loss(a, b, "sum").item() == 2 * loss(a, b).item() == pytest.approx(1 - value, 1e-5)
    assert ik.smooth_l1_loss(a[0], b[0], "none", beta=2).tolist() == [0.25, 0.25, 0.25, 2]


@pytest.mark.parametrize("name", MEASURES)
@pytest.mark.parametrize("axes", [2, 3])
def test_gradcheck(torch, ik, device, name, axes):
    boxes = drawn_boxes(np.random.default_rng(1), 12, axes)
    a, b = (torch.tensor(half, device=device, requires_grad=True) for half in np.split(boxes, 2))
    for function in (getattr(ik, name), getattr(ik, f"{name}_loss")):
        assert torch.autograd.gradcheck(
            lambda a, b, f=function: f(a, b, **true_gradient(name)), (a, b)
        )


def test_gradcheck_of_deltas(torch, ik, device):
    boxes = drawn_boxes(np.random.default_rng(1), 8)
    a, b = (torch.tensor(half, device=device, requires_grad=True) for half in np.split(boxes, 2))
    for function in (ik.encode_deltas, ik.decode_deltas):
        assert torch.autograd.gradcheck(lambda a, b, f=function: f(a, b, STDS), (a, b))
    assert torch.autograd.gradcheck(ik.smooth_l1_loss, (a, b))


def test_the_weight_of_the_aspect_term_is_a_constant_by_default(torch, ik):
    box = torch.tensor([0.0, 0, 4, 2], dtype=torch.float64, requires_grad=True)
    target = torch.tensor([1, 1, 3, 5])
    angle = torch.atan((box[2] - box[0]) / (box[3] - box[1]))
    v = 4 / np.pi**2 * (angle - np.arctan(0.5)) ** 2
    by_hand = ik.distance_box_iou_loss(box, target) + v.item() / (6 / 7 + v.item()) * v
    found = torch.autograd.grad(ik.complete_box_iou_loss(box, target), box)
    torch.testing.assert_close(found, torch.autograd.grad(by_hand, box))


def test_only_plain_iou_leaves_a_distant_box_where_it_is(torch, ik):
    box, target = torch.tensor([0.0, 0, 2, 2], requires_grad=True), torch.tensor([5, 6, 8, 8])
    pulls = [torch.autograd.grad(getattr(ik, f"{n}_loss")(box, target), box)[0] for n in MEASURES]
    assert not pulls[0].any()
    assert all(pull[0] + pull[2] < 0 and pull[1] + pull[3] < 0 for pull in pulls[1:])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("axes", [2, 3])
def test_large_flat_and_inverted_boxes_stay_finite(torch, ik, device, dtype, axes):
    rng = np.random.default_rng(0)
    given = np.vstack([drawn_boxes(rng, 60, axes, whole=True) * 600, np.zeros((2, 2 * axes))])
    given[0] = given[0, ::-1]
    pairs = np.repeat(given, len(given), 0), np.tile(given, (len(given), 1))
    a, b = (
        torch.tensor(side, dtype=getattr(torch, dtype), device=device, requires_grad=True)
        for side in pairs
    )
    losses = [getattr(ik, f"{name}_loss") for name in (*MEASURES, "smooth_l1")]
    for function in losses:
        found = function(a, b, "none")
        exact = function(a.double(), b.double(), "none")
        torch.testing.assert_close(found, exact.float(), atol=1e-5, rtol=1e-5)
        assert all(grad.isfinite().all() for grad in torch.autograd.grad(found.sum(), (a, b)))
    for function, other in ((ik.encode_deltas, b), (ik.decode_deltas, b / 1000)):
        found = function(a, other, [0.1] * axes + [0.2] * axes)
        assert found.isfinite().all()
        assert all(grad.isfinite().all() for grad in torch.autograd.grad(found.mean(), (a, b)))


@pytest.mark.parametrize("name", [*MEASURES, "smooth_l1"])
def test_an_empty_batch_costs_nothing_and_stays_in_the_graph(torch, ik, device, name):
    boxes = torch.ones(3, 4, device=device, requires_grad=True)
    loss = getattr(ik, f"{name}_loss")(boxes[:0], boxes[:0].detach())
    loss.backward()
    assert loss.item() == 0
    assert not boxes.grad.any()


def test_values_are_read_only_on_request(torch, ik):
    boxes = torch.empty(5, 4, device="meta")  # Reading one would raise.
    assert ik.complete_box_iou(boxes, boxes).shape == (5, 5)
    assert ik.assign_boxes(boxes, boxes, low_quality=0).is_meta
    assert ik.decode_deltas(boxes, ik.encode_deltas(boxes, boxes, STDS), STDS).is_meta


def test_refusals(torch, ik, device):
    good = torch.tensor([[0.0, 0, 1, 1]] * 2, device=device)
    inverted, undefined = good.clone(), good.clone()
    inverted[1, 0], undefined[1, 3] = 2, torch.nan
    assert ik.box_iou_loss(inverted, good, "none").tolist() == [0, 1]
    assert ik.box_iou_loss(undefined, good).isnan()
    with pytest.raises(InputError, match=r"prediction, row 1 \(2, 0, 1, 1\).*inverted"):
        ik.box_iou_loss(inverted, good, check=True)
    with pytest.raises(InputError, match=r"boxes2, row 1 .*not finite"):
        ik.box_iou(good, undefined, check=True)
    with pytest.raises(InputError, match=r"one shape, not \(2, 4\) and \(1, 4\)"):
        ik.generalized_box_iou_loss(good, good[:1])
    with pytest.raises(InputError, match="4 or 6 numbers"):
        ik.box_iou(good.T, good)
    with pytest.raises(InputError, match="boxes1 must be a tensor, not list"):
        ik.box_iou([0, 0, 1, 1], good)
    with pytest.raises(InputError, match="anchors and deltas"):
        ik.decode_deltas(good, good[:1])
