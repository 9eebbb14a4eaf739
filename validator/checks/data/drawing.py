"""Which samples were drawn at random from the same loans."""

from validator.loans import Sample
from validator.study import Study

_LATE_SHARE = 0.9
"""The share of the reference that must be dated before a sample starts, for that to be a split by time."""


def is_drawn_at_random(study: Study, sample: Sample) -> bool:
    """Whether the sample is a random part of the development data: by its name, unless its dates say otherwise."""
    calendar, reference = study.portfolio.calendar, next(iter(study.populations.values()))
    if not (sample.is_random_split and reference.is_random_split):
        return False
    if calendar is None or sample is reference:
        return True
    own, earlier = calendar.moment[sample.rows], calendar.moment[reference.rows]
    return not ((earlier <= own.min()).mean() >= _LATE_SHARE and earlier.min() < own.min())
