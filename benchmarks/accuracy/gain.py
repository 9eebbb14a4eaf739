"""A challenger's true gain in money, and how well the lender's file could measure it, without the validator."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from benchmarks.accuracy.fitting import fit_logit
from benchmarks.accuracy.ordinary import OrdinaryLender


class Gain(NamedTuple):
    """The challenger's expected profit less the champion's, over the file's out-of-time applicants."""

    value: float
    error: float
    """The standard error of the estimate that the file allows."""

    @property
    def in_errors(self) -> float:
        """The gain in standard errors."""
        return self.value / self.error if self.error else 0.0


def true_gain(lender: OrdinaryLender) -> Gain:
    """The gain by the true PDs. No outcome under review enters it, or its error.

    The error is that of an estimate which counts a swapped loan's profit where it has an outcome, and otherwise
    takes its PD from a logit on both models' log-odds, fitted to the loans under review (by the delta method).
    """
    among = lender.late & lender.recorded
    swap = (lender.approves("pd_challenger", among).astype(float) - lender.approves("pd", among))[among]
    gain, loss = (payoff[among] for payoff in lender.payoffs())
    loans = lender.loans[among]
    true_pd, known = loans["true_pd"].to_numpy(), loans["booked"].to_numpy()
    cost_of_default = swap * (gain + loss)
    expected = swap * gain - true_pd * cost_of_default

    scores = logit(loans[["pd", "pd_challenger"]].to_numpy())
    terms = np.column_stack([np.ones(len(loans)), scores])
    fitted = expit(terms @ fit_logit(scores[known], true_pd[known]))
    spread = fitted * (1 - fitted)
    information = (terms[known].T * spread[known]) @ terms[known]
    through_fit = terms[known] @ np.linalg.solve(information, (cost_of_default * spread)[~known] @ terms[~known])
    from_outcomes = (cost_of_default[known] + through_fit) ** 2 @ (true_pd * (1 - true_pd))[known]
    from_applicants = len(loans) * np.var(np.where(known, expected, swap * gain - fitted * cost_of_default))
    return Gain(expected.sum(), np.sqrt(from_outcomes + from_applicants))
