"""The page templates, and how they write numbers, dates and names."""

import json
import shlex
from collections.abc import Mapping
from datetime import date
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tasks.formatting import price
from tasks.report.glossary import glossary
from warehouse.store import meta
from warehouse.store.report import regime_names
from warehouse.tables import Connection

_NO_VALUE = "\N{EN DASH}"
_TOP_TONE = 4


def templates(con: Connection, pages: Mapping[str, str]) -> Environment:
    """`pages` holds the file of each symbol and portfolio that has one."""
    environment = Environment(
        loader=PackageLoader("tasks.report"),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=_number,
        price=partial(price, absent=_NO_VALUE),
        day=spelt,
        quoted=shlex.quote,
        in_script=_in_script,
    )
    settings = {
        "tones": _tones(con),
        "about": glossary(con),
        "headline": meta.get(con, "headline"),
        "forecaster": meta.get(con, "forecaster"),
    }
    environment.globals.update(settings, settings=json.dumps(settings), pages=pages)
    return environment


def _tones(con: Connection) -> dict[str, int]:
    """The colour of each regime's name, calmest first. A model's highest rank always has the top one."""
    tones = {
        name: _TOP_TONE if 0 < rank == len(names) - 1 else min(rank, _TOP_TONE - 1)
        for names in regime_names(con)
        for rank, name in enumerate(names)
    }
    return dict(sorted(tones.items(), key=lambda item: item[1]))


def _number(value: float | None, form: str) -> str:
    return _NO_VALUE if value is None else format(value, form).replace("-", "\N{MINUS SIGN}")


def spelt(day: date | None) -> str:
    """As `day` in elements.js spells it."""
    return _NO_VALUE if day is None else f"{day.day} {day:%b %Y}"


def _in_script(text: str | None) -> Markup:
    """JSON that cannot end the script element which holds it."""
    return Markup((text or "null").replace("<", r"\u003c"))
