"""How the stability checks show a shift: its noise level, its KS, and the bins that moved."""

from collections.abc import Iterable

import numpy as np

from validator.binning.shown_bins import shown_shares
from validator.portfolio import Column
from validator.profiling.drift import Drift
from validator.results import Axis, Cell, Chart, Message, Series, Unit, index, say
from validator.study import Study

_MOST_BARS = 12
"""The most bins that a chart of a distribution shows."""


def noise_cell(level: float, one_sided_bins: int) -> Cell:
    """A PSI's noise level, with a dagger if any bin was empty on one side."""
    return say("† {level}", level=index(level)) if one_sided_bins else index(level)


def noise_note(drifts: Iterable[Drift]) -> Message:
    """A table's note on the noise level, and on the dagger if any of these drifts has one."""
    if any(shift.one_sided_bins for drift in drifts for shift in drift.samples.values()):
        return say(
            "The noise level is the PSI that chance alone exceeds one time in twenty. "
            "† A bin was empty on one side, so 0.5 was added to it on both."
        )
    return say("The noise level is the PSI that chance alone exceeds one time in twenty.")


def distribution_chart(study: Study, title: Message, column: Column, drift: Drift) -> Chart:
    """Each sample's share in the bins that moved most."""
    shares = np.array(
        [shown_shares(drift.bins, column, study.populations[name], counts) for name, counts in drift.histograms.items()]
    )
    used = np.flatnonzero(shares.any(axis=0))
    shown = np.sort(used[np.argsort(-np.ptp(shares[:, used], axis=0), kind="stable")[:_MOST_BARS]])
    labels = drift.bins.labels()
    return Chart(
        title=title,
        x=Axis(label=say("Share of the sample"), unit=Unit.PERCENT, span=(0, None)),
        y=Axis(categories=[labels[place] for place in shown]),
        series=[
            Series(style="bars", x=row[shown], y=np.arange(len(shown)), label=sample.title, sample=sample.name)
            for sample, row in zip(study.samples.values(), shares, strict=True)
        ],
        note=say("Only the bins that moved most are shown.") if len(shown) < len(used) else None,
        width="half",
    )
