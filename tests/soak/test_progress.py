"""A quick share of the referee's worlds."""

import runpy
from pathlib import Path

import pytest
from layouts import in_soak, seeds

Traffic = runpy.run_path(str(Path(__file__).with_name("progress.py")))["Traffic"]
settle = runpy.run_path(str(Path(__file__).with_name("passages.py")))["settle"]


# In 131 six crowd into one niche, and in 5561 vehicles wait for each other at a creep.
@pytest.mark.parametrize("seed", [*(9 * seed for seed in seeds(20)), 131, *in_soak(5561)])
def test_every_trip_ends_at_its_target_and_all_come_to_rest(seed):
    traffic = Traffic(seed)
    assert traffic.trips > 3 and traffic.run() < 300


# In 827 a vehicle keeps asking for a new path, and in 863 one who waits keeps trying to push in.
@pytest.mark.parametrize("seed", [*seeds(20), 827, 863])
def test_all_come_to_rest_in_a_passage_where_not_all_can_arrive(seed):
    assert settle(seed) < 900
