"""Each model's ranking and calibration on a sample, sorted once and resampled together."""

from dataclasses import dataclass

import numpy as np

from validator.performance.periods import immaturity_doubt
from validator.results import Message, say
from validator.stats.arrays import Floats, ratio
from validator.stats.bootstrap import Statistic
from validator.stats.calibration import Reliability
from validator.stats.design import SamplingDesign
from validator.stats.draws import Draws
from validator.stats.estimate import Estimate
from validator.stats.ranking import Ranking, auc_and_ks
from validator.study import Study, shared


def in_sample_doubt(study: Study) -> Message | None:
    """Why no rating can be green, if the models were fitted on any of the loans under review."""
    doubt = say("It is measured in-sample, on loans that were used in training.")
    return doubt if study.reviewed.in_sample else None


def outcome_doubt(study: Study) -> Message | None:
    """Why no rating that rests on the level of defaults can be green: they are in-sample, or probably immature."""
    return in_sample_doubt(study) or immaturity_doubt(study)


@shared
def ranking(study: Study, sample: str, model: str) -> Ranking:
    """The model's ranking of all the sample's loans."""
    return Ranking.of(study.portfolio.scores[model].risk[study.samples[sample].rows])


@shared
def known_ranking(study: Study, sample: str, model: str) -> Ranking:
    """The model's ranking of the sample's loans with a known outcome."""
    loans, order = study.samples[sample], ranking(study, sample, model)
    return order if loans.known is loans else order.take(loans.known_positions)


def auc_statistic(order: Ranking, outcome: Floats, design: SamplingDesign, size: Floats | float = 1.0) -> Statistic:
    """AUC and KS as a statistic to resample. `size` weighs the loans further, by amount for instance."""
    step, tied = order.steps(outcome)
    tally = design.tally(design.weight * size, step + len(tied) * outcome.astype(np.intp), 2 * len(tied))
    return Statistic([tally], lambda sums: np.array(auc_and_ks(sums[: len(tied)], sums[len(tied) :], tied)))


@dataclass(frozen=True)
class Discrimination:
    """A model's ranking power on a sample, as bootstrap draws."""

    auc: Draws
    ks: Draws

    @property
    def gini(self) -> Draws:
        return self.auc.map(lambda auc: 2 * auc - 1)


@shared
def discrimination(study: Study, sample: str) -> dict[str, Discrimination]:
    """Each model's ranking power on the sample; undefined unless it holds both defaults and good loans."""
    known = study.samples[sample].known
    if not known.rarer_outcomes:
        undefined = Draws(np.nan, np.full(study.spec.replicates, np.nan))
        return dict.fromkeys(study.models, Discrimination(undefined, undefined))
    statistics = [
        auc_statistic(known_ranking(study, sample, model), known.outcome, known.design) for model in study.models
    ]
    draws = study.bootstrap(sample).draws(statistics)
    return {model: Discrimination(*figures) for model, figures in zip(study.models, draws, strict=True)}


@dataclass(frozen=True)
class Calibration:
    """How close a model's PDs are to a sample's outcomes: the reliability bins, and bootstrap draws."""

    bins: Reliability
    """The bins of the reliability diagram, each with its mean PD and default rate."""
    ece: Draws
    """Bootstrap draws of the expected calibration error."""
    mean_pd: Draws
    default_rate: Draws
    brier: Draws
    log_loss: Draws

    @property
    def excess(self) -> Estimate:
        """The expected calibration error beyond its noise level, as a share of the default rate."""
        above_noise = self.ece.map(lambda ece: ece - self.bins.noise_level).with_centred_interval()
        return above_noise.scaled(ratio(1, self.default_rate.estimate)).clipped(low=0)


@shared
def calibration(study: Study, sample: str) -> dict[str, Calibration]:
    """The calibration on the sample of each model with a PD; empty where no outcome is known."""
    known, bins = study.samples[sample].known, {}
    if not len(known):
        return {}
    for model in study.models_with_pd:
        pd = study.pd(model)[known.rows]
        order = Ranking.of(pd) if study.spec.models[model].has_score else known_ranking(study, sample, model)
        bins[model] = Reliability.of(pd, order, known.outcome, known.design)
    draws = study.bootstrap(sample).draws([bins[model].statistic for model in bins])
    return {model: Calibration(bins[model], *figures) for model, figures in zip(bins, draws, strict=True)}
