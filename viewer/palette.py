"""The colours: cool, dark ground, so that warm buildings and bright agents stand out from it."""

import zlib

from ..components import NavState

Colour = tuple[int, int, int, int]


def _hex(code: int) -> Colour:
    return code >> 16, code >> 8 & 255, code & 255, 255


def faded(colour: Colour, opacity: float) -> Colour:
    """A colour that lets some of what is behind it through."""
    return (*colour[:3], round(colour[3] * opacity))


VOID = _hex(0x0D131E)
GROUND = _hex(0x33455C)
SHADOW = _hex(0x243246)  # must be lighter than VOID in each channel: shadows keep the darker colour
CLIFF = _hex(0x2C3B53)
RIM = _hex(0x7690B0)
CELL = _hex(0x9DB8DA)
REGION = _hex(0x7D6A55)
REGION_RIM = _hex(0xC2A57F)
ROAD = _hex(0xB9BCC0)
SWAMP = _hex(0x2F6B45)
DANGER = _hex(0x8E3A48)

WALL = _hex(0xFBEBD0)
ROOF = _hex(0xE0A070)
BLOCK = _hex(0xA99F8E)
GATE = _hex(0xF2B84B)
WATER = _hex(0x3FA7D6)
AREA = _hex(0xE8D98A)
SPAWNER = _hex(0x6CB8FF)
EXIT = _hex(0x6FE3A5)
LINK = _hex(0xC49BFF)
GRAPH = _hex(0x8FD3F4)

TEXT = _hex(0xE6ECF5)
FIGURE = _hex(0xB4C2D8)
MUTED = _hex(0x8C9AB0)
PANEL = faded(_hex(0x141C2B), 0.96)
PLATE = faded(PANEL, 0.6)
SELECTED = _hex(0xFFFFFF)
GOOD = _hex(0x6FE3A5)
WARNING = _hex(0xFFC857)
BAD = _hex(0xFF5D73)

AGENT = _hex(0x5EEAD4)
TEAMS = {
    "blue": _hex(0x5AB0FF),
    "red": _hex(0xFF7A6B),
    "green": _hex(0x8BDD6B),
    "yellow": _hex(0xFFDD6B),
    "purple": _hex(0xB794FF),
    "orange": _hex(0xFFA552),
    "teal": AGENT,
    "pink": _hex(0xFF94CF),
}

STATES = {
    NavState.IDLE: MUTED,
    NavState.SEARCHING: TEXT,
    NavState.MOVING: AGENT,
    NavState.NO_WAY: WARNING,
    NavState.CROSSING: LINK,
    NavState.ARRIVED: GOOD,
    NavState.UNREACHABLE: BAD,
    NavState.TARGET_LOST: TEAMS["pink"],
}


def of_group(name: str) -> Colour:
    """The colour that a group is named after, or else one that its name always gets."""
    return TEAMS.get(name) or list(TEAMS.values())[zlib.crc32(name.encode()) % len(TEAMS)]
