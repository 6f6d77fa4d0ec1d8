"""Train a network to move a box onto an image's one shape, under each box loss in turn.

The box starts in the middle of the image, or beside the image, where it overlaps no shape.
Prints the AP on images that the network has not seen.
"""

import sys
from collections import defaultdict
from itertools import product

import torch
from drawn import average_precisions, block, print_table, scenes, set_up, train
from torch import nn

import ioukit.torch as ik

SIDE = 32
STARTS = {"in the middle": (11, 11, 21, 21), "beside the image": (-12, 11, -2, 21)}
LOSSES = {
    "smooth L1": None,  # of the deltas, not of the boxes
    "IoU": ik.box_iou_loss,
    "GIoU": ik.generalized_box_iou_loss,
    "DIoU": ik.distance_box_iou_loss,
    "CIoU": ik.complete_box_iou_loss,
}
STDS = (0.1, 0.1, 0.2, 0.2)


class Regressor(nn.Module):
    def __init__(self, start, box_loss):
        super().__init__()
        self.start, self.box_loss = torch.tensor(start), box_loss
        self.layers = nn.Sequential(
            block(1, 8, stride=2),
            block(8, 16, stride=2),
            block(16, 32, stride=2),
            nn.Flatten(),
            nn.Linear(32 * (SIDE // 8) ** 2, 128),
            nn.ReLU(),
            nn.Linear(128, 4),
        )
        for parameter in self.layers[-1].parameters():
            nn.init.zeros_(parameter)  # Every box begins exactly at the start.

    def forward(self, images):
        return ik.decode_deltas(self.start, self.layers(images), STDS)

    def loss(self, images, targets):
        wanted = torch.cat([target["boxes"] for target in targets])
        if self.box_loss:
            return self.box_loss(self(images), wanted)
        return ik.smooth_l1_loss(self.layers(images), ik.encode_deltas(self.start, wanted, STDS))


def as_detections(boxes, targets):
    """Only the box is judged: the class is given, and all scores are equal."""
    return [
        {"boxes": box[None], "scores": torch.ones(1), "labels": target["labels"]}
        for box, target in zip(boxes, targets, strict=True)
    ]


def main():
    options = set_up(__doc__, steps=1000, rate=0.001)
    images, targets = scenes(1000, SIDE, most_objects=1, seed=10**6)
    rows = {place: defaultdict(list) for place in STARTS}
    for seed in range(options.seeds):
        data = scenes(8000, SIDE, most_objects=1, seed=seed)
        for place, name in product(STARTS, LOSSES):
            torch.manual_seed(seed)
            model = train(Regressor(STARTS[place], LOSSES[name]), *data, options, 32, seed)
            scores = average_precisions(targets, as_detections(model(images), targets))
            rows[place][name].append(scores)
            print(f"seed {seed}, {place}, {name}: AP {scores[0]:.3f}", file=sys.stderr)
    shapes = torch.cat([target["boxes"] for target in targets])
    for place, start in STARTS.items():
        apart = (ik.box_iou(torch.tensor(start), shapes) == 0).float().mean()
        print(f"\nStarting {place}, with no overlap in {apart:.0%} of the images:\n")
        print_table("loss", rows[place])


if __name__ == "__main__":
    main()
