"""What tokens cost, in dollars per million: input, output, 5-minute cache write, 1-hour write, cache read."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

PRICES: dict[str, Sequence[float]] = {
    "claude-haiku-5-5": (0.10, 0.50, 0.125, 0.20, 0.01),
    "claude-sonnet-5-6": (2, 10, 2.5, 4, 0.10),
    "claude-opus-5-6": (4, 20, 5, 8, 0.20),
    "claude-fable-5-2": (8, 40, 10, 16, 0.20),
    "claude-haiku-4-5": (1, 5, 1.25, 2, 0.10),
    "claude-sonnet-4-6": (3, 15, 3.75, 6, 0.30),
    "claude-opus-5-5": (4, 20, 5, 8, 0.20),
}
LONG_PROMPTS = {"claude-haiku-5-5": (100_000, 5)}  # past this many tokens in, the price is so many times more


def listed(model: str, overrides: Mapping[str, Sequence[float]]) -> str:
    """The table's name for a model, whose own may have a provider's prefix or a date. "" if unknown."""
    return max((name for name in (*overrides, *PRICES) if name in model), key=len, default="")


def cost(model: str, tokens: Sequence[int], overrides: Mapping[str, Sequence[float]]) -> float:
    """An unknown model counts at the top price."""
    table, name = {**PRICES, **overrides}, listed(model, overrides)
    rates = table[name] if name else [max(column) for column in zip(*table.values())]
    limit, factor = LONG_PROMPTS[name] if name in LONG_PROMPTS and name not in overrides else (0, 1)
    usd = sum(rate * count for rate, count in zip(rates, tokens)) / 1e6
    return usd * factor if sum(tokens) - tokens[1] > limit else usd
