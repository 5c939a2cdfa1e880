"""Neighbours, steering and separation. `Crowd` is the front."""

from .crowd import Crowd

__all__ = ["Crowd"]
