"""Focal losses and mask losses."""

from functools import partial

import numpy as np
import pytest

from ioukit import InputError, OptionError, iou

pytestmark = pytest.mark.peer
OVERLAPS = ["jaccard_loss", "dice_loss", "tversky_loss", "lovasz_softmax_loss"]
MASK_LOSSES = [*OVERLAPS, "lovasz_hinge_loss"]
CLASS_LOSSES = [*MASK_LOSSES, "softmax_focal_loss"]


@pytest.fixture(params=[(4, 5), (2, 3, 2)], ids=["2-D", "3-D"])
def batch(request, torch, device):
    """Logits of three classes, and ids of which some are 255."""
    logits = torch.randn(2, 3, *request.param, dtype=torch.float64).to(device).requires_grad_()
    ids = torch.tensor([0, 1, 2, 2, 255], dtype=torch.uint8)[torch.randint(5, (2, *request.param))]
    return logits, ids.to(device)


def loss_named(ik, name):
    return partial(getattr(ik, name), **({"multilabel": True} if "hinge" in name else {}))


def plain_lovasz(errors, inside):
    wrong, loss, before = set(), 0, 0
    truth = set(np.flatnonzero(inside))
    for pixel in np.argsort(-errors):
        wrong.add(pixel)
        after = len(wrong) / len(truth | wrong)
        loss, before = loss + errors[pixel] * (after - before), after
    return loss


def test_worked_values(torch, ik):
    p, y = torch.tensor([[[0.9, 0.4, 0.3, 0.2]]]), torch.tensor([[1, 1, 0, 0]])
    found = [loss_named(ik, name)(p.logit(), y).item() for name in OVERLAPS[:3]]
    assert found == pytest.approx([0.48, 0.315789, 0.329897], abs=1e-6)
    assert ik.dice_loss(p, y, activation="none", smooth=1).item() == pytest.approx(1 - 3.6 / 4.8)
    both = torch.cat([1 - p, p], 1)
    assert ik.lovasz_softmax_loss(both.log(), y).item() == pytest.approx(0.379167, abs=1e-6)
    logits = torch.tensor([[[2, -0.5, 0.3, -1.5]]])
    assert ik.lovasz_hinge_loss(logits, y).item() == pytest.approx(0.966667, abs=1e-6)
    focal = ik.sigmoid_focal_loss(torch.zeros(2), torch.tensor([1, 0]), reduction="none")
    assert focal.tolist() == pytest.approx([0.043322, 0.129965], abs=1e-6)


def test_focal_losses_extend_cross_entropy(torch, ik, batch):
    logits, ids = batch
    functional, weight = torch.nn.functional, logits.new_tensor([0.2, 1, 3])
    for reduction in ("none", "sum", "mean"):
        options = {"weight": weight, "ignore_index": 255, "reduction": reduction}
        expected = functional.cross_entropy(logits, ids.long(), **options)
        torch.testing.assert_close(ik.softmax_focal_loss(logits, ids, gamma=0, **options), expected)
    margin, truth = logits[:, 1] - logits[:, 0], ids == 1
    expected = functional.binary_cross_entropy_with_logits(margin, truth.double())
    torch.testing.assert_close(ik.sigmoid_focal_loss(margin, truth, None, 0), expected)
    two_classes = ik.softmax_focal_loss(logits[:, :2], truth, 1.5)
    torch.testing.assert_close(ik.sigmoid_focal_loss(margin, truth, None, 1.5), two_classes)


def test_lovasz_agrees_with_its_definition(ik, batch):
    logits, ids = batch
    counts = (ids != 255).cpu().numpy()
    truth = ids.cpu().numpy()
    scores, margins = (each.detach().cpu().numpy() for each in (logits.softmax(1), logits))
    expected = [
        plain_lovasz(np.abs((truth == k) - scores[:, k])[counts], truth[counts] == k)
        for k in range(3)
    ]
    found = ik.lovasz_softmax_loss(logits, ids, ignore_index=255, weight=[1, 2, 5])
    assert found.item() == pytest.approx(np.average(expected, weights=[1, 2, 5]))
    for inside in (truth == 1, truth == 7):
        errors = np.maximum(0, 1 - margins[:, 0] * (2 * inside - 1))
        expected = [plain_lovasz(e.ravel(), y.ravel()) for e, y in zip(errors, inside, strict=True)]
        found = ik.lovasz_hinge_loss(logits[:, :1], ids.new_tensor(inside))
        assert found.item() == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("name", ["jaccard_loss", "lovasz_softmax_loss"])
def test_hard_predictions_give_one_minus_iou_even_in_a_large_volume(torch, ik, name):
    truth, marked = torch.rand(2, 1, 1, 64, 128, 128) < 0.4
    found = loss_named(ik, name)(marked.half(), truth, activation="none")
    assert found.item() == pytest.approx(1 - iou(truth, marked), abs=1e-6)


@pytest.mark.parametrize("name", OVERLAPS[:3])
@pytest.mark.parametrize("per_image", [False, True])
def test_soft_overlaps_agree_with_monai(library, torch, ik, name, per_image):
    peer = library("monai.losses")
    shared = {"to_onehot_y": True, "softmax": True, "smooth_nr": 0, "smooth_dr": 0}
    theirs = (
        peer.TverskyLoss(alpha=0.3, beta=0.7, batch=not per_image, **shared)
        if name == "tversky_loss"
        else peer.DiceLoss(jaccard=name == "jaccard_loss", batch=not per_image, **shared)
    )
    logits, ids = torch.randn(2, 3, 6, 5, 4), torch.randint(3, (2, 1, 6, 5, 4))
    found = loss_named(ik, name)(logits, ids, per_image=per_image)
    torch.testing.assert_close(found, theirs(logits, ids))


@pytest.mark.parametrize("name", CLASS_LOSSES)
def test_ignored_pixels_are_as_if_absent(torch, ik, batch, name):
    logits, ids = (each[:1] for each in batch)
    loss, counts = loss_named(ik, name), ids != 255
    found = loss(logits, ids, ignore_index=255)
    torch.testing.assert_close(found, loss(logits[:, :, counts[0]], ids[:, counts[0]]))
    assert not torch.autograd.grad(found, logits)[0][:, :, ~counts[0]].any()


@pytest.mark.parametrize("name", OVERLAPS)
def test_channels_stand_for_ids(torch, ik, batch, name):
    logits, ids = batch
    loss = loss_named(ik, name)
    channels = torch.stack([torch.where(ids == 255, 255, ids == k) for k in range(3)], 1)
    found = loss(logits, channels, activation="softmax", ignore_index=255)
    torch.testing.assert_close(found, loss(logits, ids, ignore_index=255))
    alone = loss(logits[:, 2:], channels[:, 2].float(), ignore_index=255)
    found = loss(logits, channels, activation="sigmoid", ignore_index=255, weight=[0, 0, 4])
    torch.testing.assert_close(found, alone)


def test_a_class_that_the_target_lacks_counts_only_with_smoothing(torch, ik):
    p, ids = torch.tensor([[[0.5, 1.0], [0.5, 0.0]]]), torch.tensor([[0, 0]])
    assert ik.jaccard_loss(p, ids, activation="none").item() == 0.25
    smoothed = ik.jaccard_loss(p, ids, activation="none", smooth=1)
    assert smoothed.item() == pytest.approx((0.5 / 3 + 0.5 / 1.5) / 2)


@pytest.mark.parametrize("name", CLASS_LOSSES)
def test_gradcheck(torch, ik, batch, name):
    logits, ids = batch
    options = {"ignore_index": 255, "weight": [1, 2, 3]}
    assert torch.autograd.gradcheck(lambda x: loss_named(ik, name)(x, ids, **options), logits)


def test_gradcheck_of_sigmoid_focal_loss(torch, ik, batch):
    truth = torch.rand_like(batch[0]).round(decimals=1)
    assert torch.autograd.gradcheck(lambda x: ik.sigmoid_focal_loss(x, truth), batch[0])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_extreme_logits_and_large_sums_stay_finite(torch, ik, device, dtype):
    logits = (torch.randn(1, 2, 400, 400) * 3000).to(device, getattr(torch, dtype)).requires_grad_()
    ids = torch.randint(2, (1, 400, 400), device=device)
    losses = [loss_named(ik, name)(logits, ids) for name in CLASS_LOSSES]
    losses += [
        ik.softmax_focal_loss(logits, ids, 0.5),
        ik.sigmoid_focal_loss(logits[:, 0], ids, gamma=0.5),
    ]
    for loss in losses:
        assert loss.dtype == torch.float32
        assert 0 < loss < torch.inf
        assert torch.autograd.grad(loss, logits)[0].isfinite().all()


@pytest.mark.parametrize("name", CLASS_LOSSES)
def test_nothing_to_score_costs_nothing(torch, ik, batch, name):
    logits, ids = batch
    for given in ((logits[:0], ids[:0]), (logits, torch.full_like(ids, 255))):
        loss = loss_named(ik, name)(*given, ignore_index=255)
        assert loss.item() == 0
        assert not torch.autograd.grad(loss, logits)[0].any()


@pytest.mark.parametrize("name", CLASS_LOSSES)
def test_an_unknown_class_is_never_scored(torch, ik, name):
    logits, ids = torch.zeros(1, 3, 2, 2), torch.tensor([[[0, 1], [255, 2]]])
    with pytest.raises((RuntimeError, IndexError), match="out of bounds"):
        loss_named(ik, name)(logits, ids)
    with pytest.raises(InputError, match=r"target\[0, 1, 0\], 255, .*ignore_index"):
        loss_named(ik, name)(logits, ids, check=True)
    logits[0, 2, 0, 1] = torch.nan
    with pytest.raises(InputError, match=r"prediction\[0, 2, 0, 1\], nan"):
        loss_named(ik, name)(logits, ids, ignore_index=255, check=True)


def test_refusals(torch, ik):
    logits, ids = torch.zeros(2, 3, 4, 5), torch.zeros(2, 4, 5, dtype=torch.int64)
    for error, message, call in [
        (OptionError, "channel axis", lambda: ik.dice_loss(logits[:, 0], ids)),
        (InputError, r"have \(2, 4, 5\)", lambda: ik.dice_loss(logits, ids.mT)),
        (InputError, "channel axis", lambda: ik.lovasz_hinge_loss(logits[:, 0], ids)),
        (InputError, "must be scores", lambda: ik.dice_loss(ids, logits)),
        (InputError, r"target\.long", lambda: ik.dice_loss(logits, ids.float())),
        (InputError, "always 1", lambda: ik.dice_loss(logits[:, :1], ids, activation="softmax")),
        (
            InputError,
            "0 to 1",
            lambda: ik.dice_loss(logits - 1, ids, activation="none", check=True),
        ),
        (OptionError, "each of 3 classes", lambda: ik.dice_loss(logits, ids, weight=[1, 2])),
        (InputError, "sigmoid_focal_loss", lambda: ik.softmax_focal_loss(logits[:, :1], ids)),
        (InputError, "one shape", lambda: ik.sigmoid_focal_loss(logits[:, :1], ids)),
        (OptionError, "alpha", lambda: ik.sigmoid_focal_loss(logits, logits, alpha=-1)),
        (OptionError, "'mean'", lambda: ik.softmax_focal_loss(logits, ids, reduction="means")),
        (OptionError, "'smooth'", lambda: ik.DiceLoss(smoth=1)),
    ]:
        with pytest.raises(error, match=message):
            call()
