"""Everything said to a health officer, in each language. The words live in the TOML files."""

import datetime as dt
import locale
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from heatward.errors import check_choice

LANGUAGES = ("en", "zh")


@cache
def _catalogue(lang: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{lang}.toml").read_text("utf-8"))


def default_language() -> str:
    settings = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, settings), None) or locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


class Texts:
    """`instead` swaps keys, for a setting in which the usual words would not fit."""

    def __init__(self, lang: str | None = None, instead: Mapping[str, str] | None = None) -> None:
        self._instead = instead or {}
        self.lang = check_choice("--lang", (lang or default_language()).lower(), LANGUAGES)
        self._entries = _catalogue(self.lang)

    def __call__(self, key: str, /, **values: Any) -> str:
        entry: Any = self._entries
        for part in self._instead.get(key, key).split("."):
            entry = entry[part]
        return entry.format(**values)

    def date(self, date: dt.date) -> str:
        return self("date", day=date.day, month=self._entries["months"][date.month - 1])

    def level(self, level: int | None) -> str:
        return self(f"level.{'unknown' if level is None else level}")

    def model(self, name: str) -> str:
        return self._entries["model"].get(name, name)

    def join(self, sentences: Iterable[str]) -> str:
        return self("between_sentences").join(sentences)


def printable(words: str) -> str:
    """Without control characters, which repaint terminals, split headers and break XML."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]", " ", words)


def percent(chance: float | None) -> str:
    """Never 0 % or 100 %: no forecast is that sure."""
    if chance is None:
        return "–"
    return "<1%" if chance < 0.01 else ">99%" if chance > 0.99 else f"{chance:.0%}"
