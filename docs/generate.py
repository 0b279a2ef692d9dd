"""Write the files that are made from the code: `python -m docs.generate`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from inspect import getdoc
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from docs.outcomes_view import outcomes_view
from flows.settings import Settings
from models.registry import REGISTRY, model_type
from tasks.sources.settings import SourceSettings
from warehouse.database import connect
from warehouse.schema import VERSION

SCHEMA = f"""# Schema

The tables and views of `market.duckdb`, in format {VERSION}. This page is made from their comments, which SQL clients
show too. Returns are log returns of `adj_close`, as fractions. The schema `store` holds the narrow tables behind the
views, and may change between releases. The [glossary](glossary.md) explains the words.
"""

SETTINGS = """# Settings

Settings go in `regimes.toml` in the [home folder](operating.md#the-home-folder). Variables override the file:
`REGIMES_WORKERS=4`, or `REGIMES_MODELS__HMM__N_STATES=3` for a model's key. A list is `1,5` or JSON, and an empty
`REGIMES_NOTIFY` turns it off. An unknown key is an error. `serve` reads `schedule`, `timezone`, `retry_after_hours` and
`port` when it starts, and the rest at each run. This page is made from the code.
"""

SOURCES = """## Sources

These go under `[sources.yahoo]`, `[sources.tiingo]` or `[sources.fred]`. The defaults are Yahoo's;
[sources](sources.md#keys-and-settings) has the others'.
"""

MODELS = """## Models

Every model below runs by default. A table with its name changes its settings, and `enabled = false` turns it off. A
new name with a `type` adds a second configuration beside the first, which is the way to try a setting, or
[your own model](own-models.md):

```toml
[models.hmm3]
type = "hmm"
n_states = 3

[models.nhmm]
covariates = ["volatility", "^VIX"]

[models.extra_trees]
enabled = false
```
"""


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "".join(f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in line)} |\n" for line in lines)


def schema_page() -> str:
    with connect() as con:
        relations = con.execute("""
            WITH relations AS (
                SELECT table_name, comment FROM duckdb_tables() WHERE schema_name = 'main'
                UNION ALL SELECT view_name, comment FROM duckdb_views() WHERE NOT internal
            )
            SELECT table_name, r.comment, list([column_name, data_type, c.comment] ORDER BY column_index)
            FROM relations AS r JOIN duckdb_columns() AS c USING (table_name)
            WHERE schema_name = 'main' GROUP BY ALL ORDER BY table_name
        """).fetchall()
    parts = [SCHEMA, " · ".join(f"[{name}](#{name})" for name, _, _ in relations) + "\n"]
    for name, comment, columns in relations:
        rows = (
            [f"`{column}`", kind.replace(" WITH TIME ZONE", "TZ"), text] for column, kind, text in columns
        )
        parts.append(f"## {name}\n\n{comment}\n\n{table(['Column', 'Type', 'Meaning'], rows)}")
    return "\n".join(parts)


def keys_table(fields: Mapping[str, FieldInfo]) -> str:
    def shown(default: object) -> str:
        return (
            ""
            if default in (None, {}) or isinstance(default, BaseModel)
            else f"`{json.dumps(default, default=str)}`"
        )

    rows = ([f"`{key}`", shown(field.default), field.description or ""] for key, field in fields.items())
    return table(["Key", "Default", "Meaning"], rows)


def settings_page() -> str:
    parts = [
        SETTINGS,
        keys_table(Settings.model_fields),
        SOURCES,
        keys_table(SourceSettings.model_fields),
        MODELS,
    ]
    for name in REGISTRY:
        kind = model_type(name)
        summary = " ".join((getdoc(kind) or "").split("\n\n")[0].split())
        parts.append(f"### {name}\n\n{summary}\n\n{keys_table(kind.model_fields)}")
    return "\n".join(parts)


# By path from the project's root. The view comes first, since the schema page is made from it.
PAGES = {
    "warehouse/views/forecast_outcomes.sql": outcomes_view,
    "docs/schema.md": schema_page,
    "docs/settings.md": settings_page,
}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (Path(__file__).parents[1] / name).write_text(page(), "utf-8")
