"""Architects' drawings in DXF."""

from .reader import read_dxf

__all__ = ["read_dxf"]
