"""Numbers as the terminal and the report both write them."""


def price(value: float | None, absent: str = "") -> str:
    """Two decimals, or five digits for a small price such as an exchange rate."""
    return absent if value is None else f"{value:,.2f}" if value >= 10 else f"{value:#.5g}"
