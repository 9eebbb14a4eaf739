"""The other margins and losses under which the money is worked out again."""

from itertools import product

from validator.results import Figure, Item, Message, Unit, say

Shifts = tuple[float, float]
"""A shift in the yearly margin, and one in the loss given default."""

AS_STATED: Shifts = (0.0, 0.0)
MARGIN_SHIFTS = (-0.05, 0.0, 0.05)
"""The changes to the yearly margin that the sensitivity checks try."""
LGD_SHIFTS = (-0.10, 0.0, 0.10)
"""The changes to the loss given default that the sensitivity checks try."""
SCENARIOS: list[Shifts] = list(product(MARGIN_SHIFTS, LGD_SHIFTS))
"""The other economics that are tried."""


def scenario_item(margin_shift: float, lgd_shift: float) -> Item:
    """The item that names a scenario of shifted margin and LGD, for a measure taken under it."""
    name = f"margin {margin_shift:+.2f}, lgd {lgd_shift:+.2f}"
    return Item.scenario(name, margin_shift=margin_shift, lgd_shift=lgd_shift)


def shift_label(shift: float) -> Message:
    """A table's label for a shift in margin or LGD."""
    points = Figure(value=shift * 100, unit=Unit.EXACT, signed=True)
    return say("{shift} points", shift=points) if shift else say("as stated")
