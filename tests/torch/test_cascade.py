import math

import pytest

from ioukit import InputError, OptionError

pytestmark = pytest.mark.peer
LOG_3 = math.log(3)


@pytest.fixture
def cascade(torch, ik, device):
    """Makes a cascade whose heads give fixed outputs, and which notes the boxes that it pools."""

    class Head(torch.nn.Module):
        def __init__(self, logits, deltas):
            super().__init__()
            self.logits, self.deltas = (
                torch.nn.Parameter(torch.tensor(values).float()) for values in (logits, deltas)
            )

        def forward(self, count):
            return self.logits.expand(count, -1), self.deltas.expand(count, -1)

    def make(*outputs, **options):
        def pool(features, boxes):
            made.pooled.append([sorted(each.tolist()) for each in boxes])
            return sum(map(len, boxes))

        heads = [Head(*output) for output in outputs]
        made = ik.Cascade(pool, heads, ik.CASCADE_STAGES[: len(heads)], **options).to(device)
        made.pooled = []
        return made

    return make


@pytest.fixture
def strips(torch, device):
    def make(*spans):
        rows = [[start, 0.0, stop, 10] for start, stop in spans]
        return torch.tensor(rows, device=device).reshape(-1, 4)

    return make


def target(boxes, *labels):
    return {"boxes": boxes, "labels": boxes.new_tensor(labels).long()}


def test_each_stage_assigns_what_the_last_one_refined(cascade, strips):
    # The proposal moves right by 1 at each stage: its IoU is 7/13, then 8/12, then 9/11.
    model = cascade(*(([LOG_3, 0], [0.1 / std, 0, 0, 0]) for std in (0.1, 0.05, 0.033)))
    losses = model(None, [strips((7, 17), (50, 60))], [target(strips((10, 20)), 1)])
    starts = [[box[0] for box in image] for (image,) in model.pooled]
    assert starts == [[7, 10, 50], [8, 10, 51], [9, 10, 52]]
    entropy = (2 * math.log(4) + math.log(4 / 3)) / 3
    # Smooth L1 of the proposal's and the reference's errors, in each stage's own units.
    errors = [1.5 + 0.5, 1.5 + 1.5, 0 + (0.1 / 0.033 - 0.5)]
    expected = {}
    for stage, (weight, error) in enumerate(zip([1, 0.5, 0.25], errors, strict=True), 1):
        expected |= {
            f"stage{stage}_class": weight * entropy,
            f"stage{stage}_box": weight * error / 3,
        }
    assert {name: loss.item() for name, loss in losses.items()} == pytest.approx(expected, 1e-5)


def test_later_stages_are_stricter(cascade, strips):
    model = cascade(*[([LOG_3, 0], [0, 0, 0, 0])] * 3)
    losses = model(None, [strips((0, 5.5), (0, 6.5), (0, 7.5))], [target(strips((0, 10)), 1)])
    for stage, (weight, positives) in enumerate([(1, 4), (0.5, 3), (0.25, 2)], 1):
        entropy = (positives * math.log(4) + (4 - positives) * math.log(4 / 3)) / 4
        assert losses[f"stage{stage}_class"].item() == pytest.approx(weight * entropy)


def test_sampling_caps_the_positives_and_fills_up_with_negatives(cascade, strips):
    model = cascade(([0, 0], [0, 0, 0, 0]), samples=8)
    proposals = strips(*[(0, 9)] * 20, *[(50, 60)] * 20)
    model(None, [proposals, proposals[20:]], [target(strips((0, 10)), 1), target(strips())])
    assert [[box[0] for box in image] for image in model.pooled[0]] == [
        [0] * 2 + [50] * 6,
        [50] * 8,
    ]


def test_inference_averages_scores_and_takes_the_last_boxes(cascade, strips):
    logs = [[math.log(p) for p in row] for row in ([0.1, 0.88, 0.02], [0.6, 0.38, 0.02])]
    model = cascade((logs[0], [1, 0, 0, 0]), (logs[1], [4, 0, 0, 0])).eval()
    proposals = [strips((0, 10), (0.5, 10.5), (200, 210)), strips()]
    first, second = model(None, proposals, image_sizes=[(8, 100)] * 2)
    assert first["boxes"].tolist() == [[3, 0, 13, 8]]
    assert (first["scores"].item(), first["labels"].item()) == (pytest.approx(0.63), 1)
    assert second["boxes"].shape == (0, 4)
    early = model.detect(None, proposals, depth=1)[0]
    assert early["boxes"][:, 0].tolist() == [1, 201]
    assert early["scores"].tolist() == pytest.approx([0.88, 0.88])


def test_deltas_for_each_class(cascade, strips):
    deltas = [9, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0]
    model = cascade(*[([2, 0, 1], deltas)] * 2)
    found = model.detect(None, [strips((0, 10))])[0]
    assert (found["labels"].tolist(), found["boxes"][:, 0].tolist()) == ([2, 1], [3, 2.5])
    model(None, [strips((0, 10))], [target(strips((0, 10)), 1)])["stage1_box"].backward()
    assert model.heads[0].deltas.grad.nonzero().tolist() == [[4]]


def test_cuboids(torch, cascade, device):
    model = cascade(([0, 1], [0, 0, 1, 0, 0, 0]))
    cube = torch.tensor([[0.0, 0, 0, 10, 10, 10]], device=device)
    assert model(None, [cube], [target(cube, 1)])["stage1_box"].item() == 0.5
    assert model.detect(None, [cube], [(7, 8, 9)])[0]["boxes"].tolist() == [[0, 0, 1, 9, 8, 7]]


def test_a_batch_without_boxes_still_reaches_every_parameter(cascade, strips):
    model = cascade(*[([0, 0], [0, 0, 0, 0])] * 3)
    total = sum(model(None, [strips()], [target(strips())]).values())
    total.backward()
    assert total.item() == 0
    assert all(not parameter.grad.any() for parameter in model.parameters())


def test_refusals(ik, cascade, strips):
    model, box = cascade(([0, 0], [0, 0, 0, 0])), strips((0, 10))
    for message, call in [
        ("needs targets", lambda: model(None, [box])),
        (r"\['labels'\]\[0\], 0, .*start at 1", lambda: model(None, [box], [target(box, 0)])),
        ("label 2, but", lambda: model(None, [box], [target(box, 2)])),
        ("1 whole numbers", lambda: model(None, [box], [target(box, 1, 1)])),
        ("2 images, but targets for 1", lambda: model(None, [box, box], [target(box, 1)])),
        (r"proposals\[1\], row 0", lambda: model.detect(None, [box, strips((5, 1))])),
        (r"proposals\[0\] must be one image's", lambda: model.detect(None, box)),
        (r"image_sizes\[0\]", lambda: model.detect(None, [box], [(3, 8, 8)])),
        (r"heads\[0\] gave", lambda: cascade(([0, 0], [0] * 5)).detect(None, [box])),
        ("scores.*nan", lambda: cascade(([0, math.nan], [0] * 4)).detect(None, [box])),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    with pytest.raises(OptionError, match="3 stages and 1 heads"):
        ik.Cascade(print, model.heads)
    with pytest.raises(OptionError, match="two positive numbers"):
        ik.Stage(0.5, (0.1, 0.1, 0.2, 0.2))
