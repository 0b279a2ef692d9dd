"""Which rows of a table of holdings are positions, cash, totals or remarks."""

import re

import numpy as np

from models.core.currencies import CURRENCIES
from tasks.files.amounts import KINDS
from tasks.files.numbers import any_filled
from tasks.files.table import Row, Table

_CODES = "|".join(sorted(CURRENCIES))
TOTAL = re.compile(
    r"((account|grand|portfolio|net|sub)\W?)?totals?(\W+(value|portfolio|account|assets|market value))?\W*"
    r"|(?-i:Sum)|summe|gesamt(summe|wert)?|totale|totaal|合計",
    re.IGNORECASE,
)
_REMARK = re.compile(r"^[^\w^]|[a-z]\W* | .* .* ")
# NOK alone is Nokia. Two stars mark the money market fund in which a broker keeps the cash.
_CASH = re.compile(
    rf"(({_CODES})[\W_]*)?\$*(cash|bargeld|barbestand|liquidit[äéeà]t?s?|efectivo|現金)([\W_]*({_CODES})\)?)?"
    rf"|(total )?cash (&.*|(and|balance|in|on|account)\b.*)|total cash"
    rf"|pending activity|\w+\*\*|(cur:)?(?!NOK$)({_CODES})",
    re.IGNORECASE,
)


def is_cash(label: str) -> bool:
    return bool(_CASH.fullmatch(label))


def currency_of_cash(label: str) -> str:
    """The code in a label such as `EUR Cash`, or ""."""
    return next(iter(re.findall(rf"(?<![A-Z])(?:{_CODES})(?![A-Z])", label.upper())), "")


def without_remarks(table: Table) -> tuple[Table, list[str]]:
    """The rows that hold something, and what each is called."""
    fields = table.header.series[""]
    has_amount = any_filled(table, [fields[kind] for kind in KINDS if kind in fields])
    labels, kept = table.texts(fields["symbol"]).to_pylist(), np.zeros(len(table.lines), bool)
    for row, label in enumerate(labels):
        if label.lower() in ("", "-", "--", "n/a"):
            cells = table.row(row)
            label = labels[row] = next((c for c in cells if TOTAL.fullmatch(c)), "") or next(
                (c for c in cells if c not in CURRENCIES and is_cash(c)), ""
            )
            if not label and has_amount[row] and not (row == len(labels) - 1 and _only_amounts(cells)):
                raise table.refusal(row, fields["symbol"], "is blank; give the row a symbol, or call it Cash")
        is_remark = label == table.header.names[fields["symbol"]] or label.startswith("# ")
        if not has_amount[row]:
            is_remark |= bool(_REMARK.search(label) or is_cash(label))
        kept[row] = bool(label) and not is_remark and not TOTAL.fullmatch(label)
    return table.keep(kept), [label for label, keep in zip(labels, kept, strict=True) if keep]


def _only_amounts(cells: Row) -> bool:
    """As in a total that nobody labelled."""
    return not any(re.search(r"[^\W\d]{2}", cell) and cell not in CURRENCIES for cell in cells)
