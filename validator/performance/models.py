"""Each model's ranking and calibration on a sample, sorted once and resampled together."""

from dataclasses import dataclass

import numpy as np

from validator.results import Message, say
from validator.stats.arrays import Floats, ratio
from validator.stats.bootstrap import Statistic
from validator.stats.calibration import Reliability
from validator.stats.design import SamplingDesign
from validator.stats.estimate import Estimate, centred_estimate
from validator.stats.ranking import Ranking, auc_and_ks
from validator.study import Study, shared


def in_sample_doubt(study: Study) -> Message | None:
    return say("It is measured in-sample: the data has no holdout.") if study.headline == "train" else None


@shared
def ranking(study: Study, sample: str, model: str) -> Ranking:
    """Of all the sample's rows."""
    return Ranking.of(study.portfolio.scores[model].risk[study.samples[sample].rows])


@shared
def known_ranking(study: Study, sample: str, model: str) -> Ranking:
    """Of the rows with a known outcome."""
    loans = study.samples[sample]
    return (
        ranking(study, sample, model) if loans.known is loans else ranking(study, sample, model).take(loans.has_outcome)
    )


def auc_statistic(order: Ranking, outcome: Floats, design: SamplingDesign, size: Floats | float = 1.0) -> Statistic:
    """Its figures are AUC and KS. `size` weighs the loans further, by amount for instance."""
    step, tied = order.steps(outcome)
    tally = design.tally(design.weight * size, step + len(tied) * outcome.astype(np.intp), 2 * len(tied))
    return Statistic([tally], lambda sums: np.array(auc_and_ks(sums[: len(tied)], sums[len(tied) :], tied)))


@dataclass(frozen=True)
class Discrimination:
    """Bootstrap draws."""

    auc: Floats
    ks: Floats

    @property
    def gini(self) -> Floats:
        return 2 * self.auc - 1


@shared
def discrimination(study: Study, sample: str) -> dict[str, Discrimination]:
    known = study.samples[sample].known
    if not known.rarer_outcomes:
        undefined = np.full(study.spec.replicates + 1, np.nan)
        return dict.fromkeys(study.models, Discrimination(undefined, undefined))
    statistics = [
        auc_statistic(known_ranking(study, sample, model), known.outcome, known.design) for model in study.models
    ]
    draws = study.bootstrap(sample).draws(statistics)
    return {model: Discrimination(*figures) for model, figures in zip(study.models, draws, strict=True)}


@dataclass(frozen=True)
class Calibration:
    """The bins, and bootstrap draws."""

    bins: Reliability
    ece: Floats
    mean_pd: Floats
    default_rate: Floats
    brier: Floats
    log_loss: Floats

    @property
    def excess(self) -> Estimate:
        """ECE above its noise level, over the default rate."""
        return centred_estimate(self.ece - self.bins.noise_level).scaled(ratio(1, self.default_rate[0])).clipped(low=0)


@shared
def reliability(study: Study, sample: str, model: str) -> Reliability:
    known = study.samples[sample].known
    pd = study.pd(model)[known.rows]
    order = Ranking.of(pd) if study.spec.models[model].has_score else known_ranking(study, sample, model)
    return Reliability.of(pd, order, known.outcome, known.design)


@shared
def calibration(study: Study, sample: str) -> dict[str, Calibration]:
    """Empty where the sample has no known outcome."""
    if not len(study.samples[sample].known):
        return {}
    bins = {model: reliability(study, sample, model) for model in study.models_with_pd}
    draws = study.bootstrap(sample).draws([one.statistic for one in bins.values()])
    return {model: Calibration(bins[model], *figures) for model, figures in zip(bins, draws, strict=True)}
