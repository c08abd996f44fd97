"""Charts and self-contained HTML pages. Importing any module here needs the plots extra."""

from heatward.errors import needs_extra

with needs_extra("plots"):
    import jinja2  # noqa: F401
    import matplotlib  # noqa: F401
    import noto_cjk_sans_otc  # noqa: F401
