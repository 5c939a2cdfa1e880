"""How much a map may hold. Each limit is far above real maps, and is tested before the work is done."""

MAX_TILES = 20_000_000
"""Cells in all tile layers together. Packed data may unpack to four bytes a cell, and no more."""

MAX_CORNERS = 2_000_000
"""Corners of the tile shapes that are left to merge, once rows of rectangles are joined."""

MAX_PIXELS = 50_000_000
"""Pixels in a picture."""

MAX_SCAN_CORNERS = 500_000
"""Corners of the outline of a picture's free pixels."""

MAX_NODES = 200_000
"""Godot nodes or DXF entities, with every instance or block expanded."""

MAX_SEAMS = 50_000
"""Pairs of Godot navigation regions that touch or overlap."""

MAX_NESTING = 64
"""Depth of groups, collections, brackets, nodes and instances."""

MAX_CROSSINGS = 1_000
"""Places where an outline crosses itself, beyond which no repair is tried."""

MAX_COORDINATE = 1e12
"""The size of any number that stands for a position or a length."""
