"""Searching on one half of the loans and confirming on the other, so that a lucky find is not believed."""

import numpy as np

from validator.stats.arrays import Flags
from validator.study import Loans, Study


def searched_half(study: Study, loans: Loans) -> Flags:
    """Which of the rows may be searched. A borrower's rows stay together."""
    design = loans.design
    chosen: Flags = np.random.default_rng([study.spec.seed, 2]).permutation(design.units) % 2 == 0
    return chosen if design.borrower is None else chosen[design.borrower]
