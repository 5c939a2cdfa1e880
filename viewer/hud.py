"""The panels over the map: status, the selected entity, the keys, and a line of news."""

from collections.abc import Callable

from .captions import in_pixels
from .painter import Painter
from .panel import Panel
from .readouts import Row, inspection, shorten

_GAP = 10
_REFRESH_SECONDS = 1 / 3  # figures that change faster cannot be read
_NEWS_SECONDS = 3.5


class Hud:
    """Lays the panels out. `status` and `keys` give the rows of two of them."""

    def __init__(
        self, painter: Painter, status: Callable[[], list[Row]], keys: Callable[[], list[Row]]
    ) -> None:
        self._painter, self._status, self._keys = painter, status, keys
        self.visible, self.helping = True, False
        self.status, self.inspector, self.help, self.news = Panel(200), Panel(240), Panel(440), Panel(430)
        self._news, self._news_until = "", 0.0
        self._due = 0.0

    @property
    def margin(self) -> float:
        """The pixels at the left that the map should keep clear of; none in a small window."""
        width = self.status.width + _GAP
        return width if self.visible and self._painter.window.width > 3 * width else 0

    def say(self, text: str) -> None:
        """Show a line for a few seconds."""
        self._news, self._news_until = text, self._painter.clock() + _NEWS_SECONDS
        self.invalidate()

    def invalidate(self) -> None:
        """Have the next frame bring the panels up to date."""
        self._due = 0.0

    def draw(self) -> None:
        """Draw the panels that are on."""
        window, now = self._painter.window, self._painter.clock()
        width, height = window.size
        if now >= self._due:
            self._due = now + _REFRESH_SECONDS
            self._refresh(now, height - 2 * _GAP)
        with in_pixels(window, (width, height)):
            self.status.draw(window, _GAP, height - _GAP)
            self.inspector.draw(window, width - _GAP - self.inspector.width, _GAP + self.inspector.height)
            self.news.draw(window, (width + self.margin - self.news.width) / 2, height - _GAP)
            self.help.draw(window, (width - self.help.width) / 2, (height + self.help.height) / 2)

    def _refresh(self, now: float, room: float) -> None:
        painter = self._painter
        self.status.show(self._status() if self.visible else [], room)
        self.inspector.show(inspection(painter.world, painter.selected) if self.visible else [], room)
        self.help.show(self._keys() if self.helping else [], room)
        self.news.show([Row(shorten(self._news, 66))] if now < self._news_until else [], room)
