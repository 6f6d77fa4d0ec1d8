"""The losses as modules, and compiled."""

import pickle

import numpy as np
import pytest

from tests.ops.plain import drawn_boxes

pytestmark = pytest.mark.peer
OF_BOXES = {
    "BoxIoULoss": "box_iou_loss",
    "GeneralizedBoxIoULoss": "generalized_box_iou_loss",
    "DistanceBoxIoULoss": "distance_box_iou_loss",
    "CompleteBoxIoULoss": "complete_box_iou_loss",
    "SmoothL1Loss": "smooth_l1_loss",
}
OF_CLASSES = {
    "SoftmaxFocalLoss": "softmax_focal_loss",
    "JaccardLoss": "jaccard_loss",
    "DiceLoss": "dice_loss",
    "TverskyLoss": "tversky_loss",
    "LovaszSoftmaxLoss": "lovasz_softmax_loss",
    "LovaszHingeLoss": "lovasz_hinge_loss",
}
FUNCTIONS = {**OF_BOXES, **OF_CLASSES, "SigmoidFocalLoss": "sigmoid_focal_loss"}


def arguments(torch, name, count):
    if name in OF_BOXES:
        boxes = torch.tensor(drawn_boxes(np.random.default_rng(0), 2 * count)).float()
        return boxes[:count], boxes[count:], {"reduction": "sum"}
    logits, ids = torch.randn(count, 3, 6, 7), torch.randint(4, (count, 6, 7))
    if name in OF_CLASSES:
        own = {"multilabel": True} if "Hinge" in name else {}
        return logits, ids, {"weight": [1, 2, 3], "ignore_index": 3, **own}
    return logits, torch.rand_like(logits), {"gamma": 1.5}


def assert_compiles_whole(torch, ik, device, name, backend):
    """`fullgraph` fails at any break. The second size makes the shapes symbolic."""
    torch.compiler.reset()
    module = getattr(ik, name)(**arguments(torch, name, 1)[2]).to(device)
    compiled = torch.compile(pickle.loads(pickle.dumps(module)), fullgraph=True, backend=backend)
    for count in (2, 5) if backend == "aot_eager" else (2,):
        prediction, target, options = arguments(torch, name, count)
        given = prediction.to(device).requires_grad_(), target.to(device)
        found, expected = compiled(*given), getattr(ik, FUNCTIONS[name])(*given, **options)
        torch.testing.assert_close(found, expected)
        torch.testing.assert_close(*(torch.autograd.grad(x, given[0]) for x in (found, expected)))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_compiled_module_is_its_function_in_one_graph(torch, ik, device, name):
    assert_compiles_whole(torch, ik, device, name, "aot_eager")


@pytest.mark.parametrize("name", ["CompleteBoxIoULoss", "LovaszSoftmaxLoss"])
def test_generated_kernels_agree(torch, ik, device, name):
    assert_compiles_whole(torch, ik, device, name, "inductor")


def test_a_whole_box_head_compiles(torch, ik, device):
    def loss(anchors, deltas, references):
        assigned = ik.assign_boxes(anchors, references, low_quality=0)
        boxes = ik.decode_deltas(anchors, deltas, (0.1, 0.1, 0.2, 0.2))
        return (ik.box_iou_loss(boxes, references[assigned], "none") * (assigned >= 0)).sum()

    anchors, references, _ = arguments(torch, "BoxIoULoss", 6)
    given = [each.to(device) for each in (anchors, torch.randn(6, 4), references)]
    compiled = torch.compile(loss, fullgraph=True, dynamic=True, backend="aot_eager")
    torch.testing.assert_close(compiled(*given), loss(*given))


def test_every_loss_is_listed_here(ik):
    losses = {name for name in ik.__all__ if name.lower().endswith("loss")}
    assert losses == {*FUNCTIONS, *FUNCTIONS.values()}


def test_class_weights_follow_the_module(ik):
    assert ik.DiceLoss(weight=[1.0, 2.0]).to("meta").weight.is_meta
