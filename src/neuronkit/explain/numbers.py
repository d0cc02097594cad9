"""Numbers as a reader wants to see them."""

from neuronkit.core.naming import number_text


def rounded(value: float, digits: int = 6) -> float:
    return float(f"{value:.{digits}g}")


def short(value: float, digits: int = 6) -> str:
    """A typed number in full; a computed one to a few significant digits."""
    exact = number_text(value)
    return exact if len(exact.strip("-0.")) <= 12 else number_text(rounded(value, digits))


def factor(value: float, digits: int = 6) -> str:
    """As `short`, bracketed if negative, to stand in a product."""
    return f"({short(value, digits)})" if value < 0 else short(value, digits)


def percent(share: float, decimals: int = 1) -> str:
    """Never rounds up to a certainty or down to an impossibility."""
    least = 10.0**-decimals
    if 0 < share * 100 < least:
        return f"<{least:g}%"
    if 100 - least < share * 100 < 100:
        return f">{100 - least:g}%"
    return f"{share:.{decimals}%}"
