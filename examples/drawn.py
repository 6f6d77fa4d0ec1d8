"""What the training examples share: drawn images, a training loop and a table."""

import argparse
import statistics

import torch

import ioukit

SHAPES = ("rectangle", "ellipse", "diamond")  # the classes 1, 2 and 3
METRICS = ("ap", "ap@0.5", "ap@0.75", "ap@0.9")


def set_up(description, steps, rate):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=3, help="how many; default: 3")
    parser.add_argument(
        "--steps", type=int, default=steps, help=f"for each model; default: {steps}"
    )
    parser.add_argument("--rate", type=float, default=rate, help=f"at its peak; default: {rate}")
    torch.set_num_threads(1)  # Sums then have one order, and the figures repeat.
    return parser.parse_args()


def scenes(count, side, most_objects, seed):
    """Noisy images (count, 1, side, side) of shapes that may overlap, and each image's targets."""
    rng = torch.Generator().manual_seed(seed)
    images, targets = torch.zeros(count, 1, side, side), []
    pixels = torch.arange(side) + 0.5
    for image in images:
        objects = int(torch.randint(1, most_objects + 1, (), generator=rng))
        sizes = side * (0.15 + 0.3 * torch.rand(objects, 2, generator=rng))
        starts = (side - sizes) * torch.rand(objects, 2, generator=rng)
        labels = torch.randint(1, len(SHAPES) + 1, (objects,), generator=rng)
        for start, size, label in zip(starts, sizes, labels, strict=True):
            x, y = ((pixels - start[:, None]) / size[:, None] * 2 - 1).abs()
            y = y[:, None]
            radius = (torch.maximum(x, y), torch.hypot(x, y), x + y)[label - 1]
            cover = ((1 - radius) * size.mean() / 2 + 0.5).clamp(0, 1)  # a soft edge of one pixel
            image += cover * (0.5 + 0.5 * torch.rand((), generator=rng))
        targets.append({"boxes": torch.cat([starts, starts + sizes], 1), "labels": labels})
    return images + 0.15 * torch.randn(images.shape, generator=rng), targets


def block(inputs, outputs, stride=1, dilation=1):
    return torch.nn.Sequential(
        torch.nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False),
        torch.nn.BatchNorm2d(outputs),
        torch.nn.ReLU(),
    )


def train(model, images, targets, options, batch, seed):
    """`model.loss(images, targets)` is minimised. A seed gives every model the same batches."""
    rng = torch.Generator().manual_seed(seed)
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, options.rate, options.steps)
    for _ in range(options.steps):
        chosen = torch.randint(len(images), (batch,), generator=rng)
        optimiser.zero_grad()
        model.loss(images[chosen], [targets[index] for index in chosen.tolist()]).backward()
        optimiser.step()
        schedule.step()
    return model.eval().requires_grad_(False)


def average_precisions(targets, detections):
    result = ioukit.evaluate_detection(targets, detections, metrics=METRICS, quiet=True)
    return [result.value(metric) for metric in METRICS]


def print_table(heading, rows):
    """`rows` gives each name's scores, seed by seed. A cell is their mean ± standard deviation."""
    print(f"| {heading} | {' | '.join(METRICS)} |\n|---|{'--:|' * len(METRICS)}")
    for name, runs in rows.items():
        print(f"| {name} | {' | '.join(map(_cell, zip(*runs, strict=True)))} |")


def _cell(values):
    spread = f" ± {statistics.stdev(values):.3f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.3f}{spread}"
