"""A forest column's cells as small pictures, so that each mark stays with its row however the table is edited."""

from PIL import Image, ImageDraw

from regreport.backends.forest import PlacedForest, Whisker
from regreport.backends.word.pictures import Picture, saved

_PIXELS = 5  # to a point
_GUIDE, _THIN = "#59616b", 0.6
_TICK = 3


class _Strip:
    """Places across are in percent. Lengths, and places down, are in points."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._image = Image.new("RGBA", (round(width * _PIXELS), round(height * _PIXELS)), (255, 255, 255, 0))
        self._pen = ImageDraw.Draw(self._image)

    def _across(self, place: float, offset: float) -> int:
        return round((place / 100 * self.width + offset) * _PIXELS)

    def bar(self, start: float, end: float, *, top: float, bottom: float, colour: str, overhang: float = 0) -> None:
        left, right = self._across(start, -overhang), self._across(end, overhang)
        self._pen.rectangle((left, round(top * _PIXELS), max(right - 1, left), round(bottom * _PIXELS) - 1), colour)

    def upright(self, place: float, top: float, bottom: float) -> None:
        self.bar(place, place, top=top, bottom=bottom, colour=_GUIDE, overhang=_THIN / 2)

    def arrow(self, place: float, direction: int, colour: str) -> None:
        corners = ((3 * direction, 0), (-3 * direction, -2.6), (-3 * direction, 2.6))
        self._pen.polygon([(self._across(place, x), (self.height / 2 + y) * _PIXELS) for x, y in corners], colour)

    def picture(self) -> Picture:
        return Picture(saved(self._image), width=self.width, height=self.height)


def row_picture(forest: PlacedForest, whisker: Whisker | None, *, width: float, height: float, accent: str) -> Picture:
    strip, middle = _Strip(width, height), height / 2
    strip.upright(forest.null, 0, height)
    if forest.reference is not None:
        dashes = round(height / 4.5)
        for dash in range(dashes):
            strip.upright(forest.reference, (dash + 0.25) * height / dashes, (dash + 0.75) * height / dashes)
    if whisker:
        strip.bar(whisker.low, whisker.high, top=middle - 0.5, bottom=middle + 0.5, colour=accent)
        if (place := whisker.estimate) is not None:
            strip.bar(place, place, top=middle - 2.2, bottom=middle + 2.2, colour=accent, overhang=2.2)
        if whisker.cut_low:
            strip.arrow(whisker.low, -1, accent)
        if whisker.cut_high:
            strip.arrow(whisker.high, 1, accent)
    return strip.picture()


def axis_picture(forest: PlacedForest, width: float) -> Picture:
    strip = _Strip(width, _TICK)
    strip.bar(*forest.ends, top=0, bottom=_THIN, colour=_GUIDE)
    for place, _ in forest.ticks:
        strip.upright(place, 0, _TICK)
    return strip.picture()
