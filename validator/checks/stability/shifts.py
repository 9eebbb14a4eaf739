"""What the stability checks have in common: rating a PSI, and showing what moved."""

from collections.abc import Sequence

import numpy as np

from validator.profiling.drift import Drift
from validator.results import SAMPLE_TITLES, Axis, Cell, Chart, Figure, Message, Series, Unit, index, say

_MOST_BARS = 12

EMPTY_BIN_NOTE = say(
    "The noise level is the PSI that chance alone exceeds one time in twenty. "
    "† A bin was empty on one side, so 0.5 was added to it on both."
)
NOISE_NOTE = say("The noise level is the PSI that chance alone exceeds one time in twenty.")


def noise_cell(level: float, one_sided_bins: int) -> Cell:
    return say("† {level}", level=index(level)) if one_sided_bins else index(level)


def blank_if_undefined(figure: Figure) -> Cell:
    return None if figure.value is None else figure


def distribution_chart(title: Message, drift: Drift, samples: Sequence[str]) -> Chart:
    shares = np.array([drift.histograms[sample].shares for sample in samples])
    used = np.flatnonzero(shares.any(axis=0))
    shown = np.sort(used[np.argsort(-np.ptp(shares[:, used], axis=0), kind="stable")[:_MOST_BARS]])
    labels = drift.bins.labels()
    return Chart(
        title=title,
        x=Axis(label=say("Share of the sample"), unit=Unit.PERCENT, span=(0, None)),
        y=Axis(categories=[labels[one] for one in shown]),
        series=[
            Series(style="bars", x=row[shown], y=np.arange(len(shown)), label=SAMPLE_TITLES[sample], sample=sample)
            for sample, row in zip(samples, shares, strict=True)
        ],
        note=say("Only the bins that moved most are shown.") if len(shown) < len(used) else None,
        width="half",
    )
