"""The registry. The dossier shows the checks chapter by chapter, and within a chapter in this order."""

from validator.checks.calibration import cycle, ece, recalibration
from validator.checks.comparison import curve, drivers, rule_or_model, swap_set
from validator.checks.comparison import gini as gini_difference
from validator.checks.comparison import profit as profit_difference
from validator.checks.comparison import sensitivity as sensitivity_of_difference
from validator.checks.data import leakage, maturity, overlap, samples, split
from validator.checks.discrimination import cost_weighted, fall, gini
from validator.checks.economics import declined, loans, loss, miscalibration, profit, rules, sensitivity
from validator.checks.factors import information, regression
from validator.checks.factors import overlap as bin_overlap
from validator.checks.stability import features, over_time, scores

REGISTRY = (
    samples.samples,
    split.split,
    overlap.overlap,
    maturity.maturity,
    leakage.leakage,
    scores.scores,
    features.features,
    over_time.over_time,
    information.information,
    bin_overlap.overlap,
    regression.regression,
    gini.gini,
    fall.fall,
    cost_weighted.cost_weighted,
    ece.ece,
    recalibration.recalibration,
    cycle.cycle,
    loans.loans,
    profit.profit,
    rules.rules,
    miscalibration.miscalibration,
    sensitivity.sensitivity,
    loss.loss,
    declined.declined,
    profit_difference.profit,
    curve.curve,
    gini_difference.gini,
    swap_set.swap_set,
    drivers.drivers,
    rule_or_model.rule_or_model,
    sensitivity_of_difference.sensitivity,
)
