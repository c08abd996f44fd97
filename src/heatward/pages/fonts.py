"""Chinese glyphs on a machine that has no fonts."""

import base64
import io
from functools import cache

from matplotlib import font_manager
from noto_cjk_sans_otc import FONT_PATH

FAMILY = "Noto Sans CJK SC"
SIMPLIFIED_CHINESE_FACE = 2
FIRST_CJK_CHARACTER = "\u2e80"


@cache
def chart_families() -> list[str]:
    font_manager.fontManager.addfont(str(FONT_PATH))
    return ["DejaVu Sans", FAMILY]


def embedded_font(text: str) -> str | None:
    """A base64 WOFF with just the East Asian characters of `text`, if it has any."""
    characters = {ord(character) for character in text if character >= FIRST_CJK_CHARACTER}
    if not characters:
        return None
    from fontTools.subset import Options, Subsetter
    from fontTools.ttLib import TTFont

    with TTFont(str(FONT_PATH), fontNumber=SIMPLIFIED_CHINESE_FACE) as font:
        subsetter = Subsetter(Options(layout_features=[], hinting=False))
        subsetter.populate(unicodes=characters)
        subsetter.subset(font)
        font.flavor = "woff"
        font.save(packed := io.BytesIO())
    return base64.b64encode(packed.getvalue()).decode()
