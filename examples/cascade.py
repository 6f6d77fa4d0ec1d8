"""Train a one-stage detector, then with one R-CNN head added, then with a cascade of three.

All have the same backbone, data and schedule. Prints their AP on images that they have not seen.
"""

import sys
from collections import defaultdict

import torch
from drawn import SHAPES, average_precisions, block, print_table, scenes, set_up, train
from torch import nn

import ioukit.torch as ik

SIDE, STRIDE, CHANNELS, GRID = 64, 4, 32, 5
PROPOSALS = 32


class OneStage(nn.Module):
    """Scores and refines one square anchor at each place of the feature map."""

    def __init__(self):
        super().__init__()
        self.backbone = nn.Sequential(
            block(1, CHANNELS // 2, stride=2),
            block(CHANNELS // 2, CHANNELS, stride=2),
            block(CHANNELS, CHANNELS),
            block(CHANNELS, CHANNELS, dilation=2),
        )
        self.head = nn.Conv2d(CHANNELS, len(SHAPES) + 4, 3, padding=1)
        nn.init.constant_(self.head.bias[: len(SHAPES)], -4)  # Objects are rare.
        places = torch.arange(STRIDE / 2, SIDE, STRIDE)
        centres = torch.cartesian_prod(places, places).flip(1)
        self.register_buffer("anchors", torch.cat([centres - 10, centres + 10], 1))

    def forward(self, images):
        features = self.backbone(images)
        logits, deltas = self.head(features).flatten(2).mT.split([len(SHAPES), 4], -1)
        return features, logits, ik.decode_deltas(self.anchors, deltas, (0.2,) * 4)

    def loss(self, images, targets):
        _, logits, boxes = self(images)
        return self.anchor_loss(logits, boxes, targets)

    def anchor_loss(self, logits, boxes, targets):
        assigned, labels, wanted = [], [], []
        for target in targets:
            match = ik.assign_boxes(self.anchors, target["boxes"], 0.5, 0.4, low_quality=0.1)
            assigned.append(match)
            labels.append(target["labels"][match.clamp(min=0)] * (match >= 0))
            wanted.append(target["boxes"][match[match >= 0]])
        assigned = torch.stack(assigned)
        counts, positive = assigned != ik.IGNORED, assigned >= 0
        truth = nn.functional.one_hot(torch.stack(labels), len(SHAPES) + 1)[..., 1:]
        classes = ik.sigmoid_focal_loss(logits[counts], truth[counts], reduction="sum")
        places = ik.generalized_box_iou_loss(boxes[positive], torch.cat(wanted))
        return classes / positive.sum().clamp(min=1) + places

    def detect(self, images):
        found = []
        for logits, boxes in zip(*self(images)[1:], strict=True):
            rows, classes = (logits.sigmoid() > 0.05).nonzero().T
            boxes, scores = boxes[rows].clamp(0, SIDE), logits[rows, classes].sigmoid()
            kept = ik.batched_nms(boxes, scores, classes, 0.5)[:100]
            found.append(
                {"boxes": boxes[kept], "scores": scores[kept], "labels": classes[kept] + 1}
            )
        return found


def pool(features, boxes):
    """A grid of bilinear samples across each box, from edge to edge."""
    steps, pooled = torch.linspace(0, 1, GRID), []
    shares = torch.cartesian_prod(steps, steps)
    for image, each in zip(features, boxes, strict=True):
        points = torch.lerp(each[:, None, :2], each[:, None, 2:], shares) / SIDE * 2 - 1
        samples = nn.functional.grid_sample(image[None], points[None], align_corners=False)
        pooled.append(samples[0].transpose(0, 1).flatten(1))
    return torch.cat(pooled)


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(CHANNELS * GRID**2, 128), nn.ReLU(), nn.Linear(128, len(SHAPES) + 1 + 4)
        )

    def forward(self, pooled):
        return self.layers(pooled).split([len(SHAPES) + 1, 4], 1)


class TwoStage(nn.Module):
    """The one-stage detector proposes, and a cascade has the last word."""

    def __init__(self, stages):
        super().__init__()
        self.proposer = OneStage()
        heads = [Head() for _ in stages]
        self.cascade = ik.Cascade(pool, heads, stages, samples=PROPOSALS, positive_share=0.5)

    def loss(self, images, targets):
        features, logits, boxes = self.proposer(images)
        losses = self.cascade(features, propose(logits, boxes), targets, sizes(images))
        return self.proposer.anchor_loss(logits, boxes, targets) + sum(losses.values())

    def detect(self, images, depth):
        features, logits, boxes = self.proposer(images)
        return self.cascade.detect(features, propose(logits, boxes), sizes(images), depth=depth)


def propose(logits, boxes):
    images = zip(boxes.detach().clamp(0, SIDE), logits.amax(-1), strict=True)
    return [each[ik.nms(each, scores, 0.7)[:PROPOSALS]] for each, scores in images]


def sizes(images):
    return [image.shape[1:] for image in images]


def detections(seed, options, unseen):
    """Yields a name, and what that model finds in the `unseen` images."""
    data = scenes(4000, SIDE, most_objects=3, seed=seed)

    def trained(make, *arguments):
        torch.manual_seed(seed)
        return train(make(*arguments), *data, options, batch=8, seed=seed)

    yield "one-stage detector", trained(OneStage).detect(unseen)
    yield "with one head, at IoU 0.5", trained(TwoStage, ik.CASCADE_STAGES[:1]).detect(unseen, 1)
    cascade = trained(TwoStage, ik.CASCADE_STAGES)
    for depth in (1, 2, 3):
        yield f"cascade, after stage {depth}", cascade.detect(unseen, depth)


def main():
    options = set_up(__doc__, steps=800, rate=0.005)
    images, targets = scenes(500, SIDE, most_objects=3, seed=10**6)
    rows = defaultdict(list)
    for seed in range(options.seeds):
        for name, found in detections(seed, options, images):
            rows[name].append(average_precisions(targets, found))
            print(f"seed {seed}, {name}: AP {rows[name][-1][0]:.3f}", file=sys.stderr)
    print_table("model", rows)


if __name__ == "__main__":
    main()
