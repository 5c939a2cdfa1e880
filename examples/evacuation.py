"""How the width of a door sets the time that a hall takes to empty: a sweep that ends in a plot.

Writes evacuation.csv and evacuation.png to the current folder. If it is stopped, run it again to go on.
Needs `pip install matplotlib`. With --quick it makes a few small runs.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from wayfold.lab import sweep
from wayfold.systems import ExitSystem

QUICK = "--quick" in sys.argv
NAME = "evacuation-quick" if QUICK else "evacuation"
DOORS = [1.2, 2.0] if QUICK else [0.8, 1.0, 1.2, 1.6, 2.0, 2.5, 3.0]
PEOPLE, SEEDS = (20, 1) if QUICK else (150, 5)
LIMIT = 30 * 120  # ticks: a hall that is not empty after two minutes has jammed


def flow(world):
    """People a second, leaving out the first and the last tenth of them."""
    times = [departure.time for departure in world.system(ExitSystem).departures]
    return 0.8 * len(times) / np.ptp(np.quantile(times, [0.1, 0.9]))


rows = sweep(
    Path(__file__).with_suffix(".toml"),
    {"door": DOORS, "people": [PEOPLE]},
    seeds=SEEDS,
    limit=LIMIT,
    measures={"flow": flow},
    output=f"{NAME}.csv",
    workers=0 if QUICK else None,
)
if any(row["error"] for row in rows):
    sys.exit(f"Some runs failed: see {NAME}.csv")
times, flows, emptied = (
    np.reshape([row[name] for row in rows], (len(DOORS), SEEDS)) for name in ("time", "flow", "finished")
)
times, flows = (np.ma.masked_array(values, ~emptied) for values in (times, flows))
jammed = (~emptied).sum(axis=1)
for door, time, rate, jams in zip(DOORS, times, flows, jammed, strict=True):
    means = f"; empty after {time.mean():.1f} s, {rate.mean():.1f} people a second" if jams < SEEDS else ""
    print(f"door {door:.1f} m: {jams} of {SEEDS} runs jam{means}")

figure = Figure(figsize=(9, 3.8), layout="constrained")
figure.suptitle(f"{PEOPLE} people leave a hall; each dot is one seed")
labels = ["Time to empty (s)", "Flow (people a second)"]
for axes, values, label in zip(figure.subplots(1, 2), [times, flows], labels, strict=True):
    axes.plot(DOORS, values, ".", color="tab:blue", alpha=0.4)
    # Where some runs jam, the mean of the others would flatter the door.
    axes.plot(DOORS, np.ma.masked_array(values.mean(axis=1), jammed > 0), color="tab:blue")
    for door, jams in zip(np.compress(jammed, DOORS), jammed[jammed > 0], strict=True):
        axes.axvline(door, color="tab:red", linestyle=":")
        axes.text(door, 0, f" {jams} of {SEEDS} jam", color="tab:red", verticalalignment="bottom")
    axes.set(xlabel="Width of the door (m)", ylabel=label, ylim=(0, 1.1 * values.max()))
    axes.spines[["top", "right"]].set_visible(False)
figure.savefig(f"{NAME}.png", dpi=120)
print(f"The plot is in {NAME}.png")
