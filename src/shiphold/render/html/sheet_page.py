"""A sheet as a page."""

from shiphold.render.html.page import fill
from shiphold.render.sheet import Sheet


def render(sheet: Sheet) -> str:
    return fill("sheet.html", sheet=sheet)
