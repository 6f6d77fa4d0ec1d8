"""Do the intervals cover the truth, and are equal models called equal? Prints a table.

Each trial draws 50 cases and scores three models through the public functions: two that are equal
in distribution, and one with a planted gain. The truth is the score on a very large draw.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

import ioukit

CASES = 50
LENGTH = 200  # of a case's one row of pixels
GAINS = {"a": 0.0, "b": 0.0, "better": 1.0}


def masks(rng, cases, per_patient=1):
    """Sizes vary tenfold and errors are skewed. A patient's cases share most of both."""
    patients = np.arange(cases) // per_patient

    def shared(spread):
        own = rng.normal(0, spread, cases)
        return own if per_patient == 1 else rng.normal(0, spread, cases)[patients] + own / 3

    def rows(start, size):
        pixels = np.arange(LENGTH)
        return list(((pixels >= start[:, None]) & (pixels < (start + size)[:, None]))[:, None])

    sizes, difficulty = np.exp(3.5 + shared(0.5)).clip(8, 100), shared(0.4)
    shifts = {
        m: sizes * np.exp(-1.9 + difficulty + shared(0.4) - 0.3 * g) for m, g in GAINS.items()
    }
    models = {name: rows(shift.clip(0, 99).round(), sizes) for name, shift in shifts.items()}
    return (
        rows(np.zeros(cases), sizes),
        models,
        {"meta": {k: {"patient": p} for k, p in enumerate(patients)}},
    )


def boxes(rng, cases):
    """About four objects of two classes in an image, some of which are harder throughout."""
    image = np.repeat(np.arange(cases), 1 + rng.poisson(3, cases))
    count, difficulty = len(image), np.exp(rng.normal(0, 0.4, cases))[image, None]
    truth = {"image_id": image, "labels": rng.integers(2, size=count)}
    truth["bbox"] = np.column_stack([np.arange(count) * 100.0, np.full((count, 3), 40.0)])
    models = {}
    for name, gain in GAINS.items():
        errors = np.vstack([difficulty * (3 - 0.6 * gain), np.full((count, 1), 25)])
        moved = np.tile(truth["bbox"], (2, 1)) + rng.normal(0, errors, (2 * count, 4)) * [
            1,
            1,
            0,
            0,
        ]
        scores = np.append(rng.beta(4, 2, count), rng.beta(2, 4, count))
        models[name] = {k: np.tile(truth[k], 2) for k in ("image_id", "labels")} | {
            "bbox": moved,
            "scores": scores,
        }
    return truth, models, {}


@dataclass(frozen=True)
class Setting:
    draw: Callable
    evaluate: Callable
    options: dict = field(default_factory=dict)
    population: int = 30_000


PATIENTS = partial(masks, per_patient=3)
CLUSTERED = {"metrics": "iou,hd95,masd", "cluster": "patient"}
SETTINGS = {
    "independent cases": Setting(masks, ioukit.evaluate_semantic, {"metrics": "iou,hd95,masd"}),
    "17 patients, `--cluster`": Setting(PATIENTS, ioukit.evaluate_semantic, CLUSTERED),
    "the same without `--cluster`": Setting(PATIENTS, ioukit.evaluate_semantic, {"metrics": "iou"}),
    "detection": Setting(boxes, ioukit.evaluate_detection, {"metrics": "ap"}),
    "FROC": Setting(boxes, ioukit.evaluate_froc, {"metrics": "cpm", "match_iou": 0.7}),
}


def scored(setting, rng, cases, **more):
    reference, models, given = setting.draw(rng, cases)
    return setting.evaluate(
        reference, models, quiet=True, threads=1, **given | setting.options | more
    )


def headline_rows(result, models):
    """Pooled and as a mean over cases; of the one class, or of the mean over the classes."""
    rows = result.summary.where(model=models, aggregation=["pooled", "case_mean"])
    rows = (
        rows.where(average="macro")
        if result.task == "detection"
        else rows.where(label=[1, None], average=None)
    )
    return [((row["metric"], row["aggregation"]), row) for row in rows]


def simulate(setting, trials, seed=0):
    """By metric and aggregation: whether each trial covered, gave a false alarm, found the gain."""
    rng, truths = np.random.default_rng(seed), defaultdict(list)
    for key, row in headline_rows(
        scored(setting, rng, setting.population, resamples=0), ["a", "b"]
    ):
        truths[key].append(row["value"])
    found = defaultdict(lambda: defaultdict(list))
    for trial in range(trials):
        result = scored(setting, rng, CASES, seed=trial)
        for key, row in headline_rows(result, "a"):
            found[key]["covered"].append(row["ci_low"] <= np.mean(truths[key]) <= row["ci_high"])
        for row in ioukit.compare(result, baseline="a").table():
            if row["label"] is None and row["name"] is None:
                outcome = "alarm" if row["model"] == "b" else "gain"
                right_way = outcome == "alarm" or (row["difference"] > 0) != (
                    row["metric"] in ("hd95", "masd")
                )
                found[row["metric"], row["aggregation"]][outcome].append(
                    row["p"] <= 0.05 and right_way
                )
    return {
        key: {name: np.mean(own) for name, own in shares.items()} for key, shares in found.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    print(
        "| data | score | interval covers | equal models differ | gain found "
        "|\n|---|---|--:|--:|--:|"
    )
    for title, setting in SETTINGS.items():
        for index, (key, shares) in enumerate(simulate(setting, trials).items()):
            cells = [
                f"{shares[k]:.1%}" if k in shares else "" for k in ("covered", "alarm", "gain")
            ]
            print(
                f"| {'' if index else title} | `{key[0]}`, {key[1]} | {' | '.join(cells)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
