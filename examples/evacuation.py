"""How the width of a staircase sets the time that a building takes to empty: a sweep that ends in a plot.

Writes evacuation.csv and evacuation.png to the current folder. If it is stopped, run it again to go on.
Needs `pip install 'wayfold[plots]'`. With --quick it makes a few small runs. For one run and its pictures:

    wayfold run examples/evacuation.toml --density density.png --evacuation curve.png
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from wayfold.lab import sweep

QUICK = "--quick" in sys.argv
NAME = "evacuation-quick" if QUICK else "evacuation"
STAIRS = [1.0, 2.0] if QUICK else [0.9, 1.2, 1.5, 2.0]
PEOPLE, SEEDS = (4, 1) if QUICK else (100, 3)
FIGURES = {
    "time": "Time to empty (s)",
    "LowerStairs/Landing.flow": "Flow on the stairs (people a second)",
    "LowerStairs/Landing.peak_density": "Peak on the landing (people a m²)",
}

rows = sweep(
    Path(__file__).with_suffix(".toml"),
    {"stair": STAIRS, "people": [PEOPLE]},
    seeds=SEEDS,
    output=f"{NAME}.csv",
    workers=0 if QUICK else None,
)
if not all(row["finished"] for row in rows):
    sys.exit(f"Some runs failed or did not end: see {NAME}.csv")
results = [np.reshape([row[name] for row in rows], (len(STAIRS), SEEDS)) for name in FIGURES]
for width, times, flows, _ in zip(STAIRS, *results, strict=True):
    print(f"stairs of {width:.1f} m: empty after {times.mean():.0f} s, {flows.mean():.2f} people a second")

figure = Figure(figsize=(11, 3.8), layout="constrained")
figure.suptitle(f"{PEOPLE} people on each storey; each dot is one seed")
for axes, values, label in zip(figure.subplots(1, 3), results, FIGURES.values(), strict=True):
    axes.plot(STAIRS, values, ".", color="tab:blue", alpha=0.4)
    axes.plot(STAIRS, values.mean(axis=1), color="tab:blue")
    axes.set(xlabel="Width of the stairs (m)", ylabel=label, ylim=(0, 1.1 * values.max()))
    axes.spines[["top", "right"]].set_visible(False)
figure.savefig(f"{NAME}.png", dpi=120)
print(f"The plot is in {NAME}.png")
