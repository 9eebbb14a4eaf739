from collections.abc import Iterator

import numpy as np

from validator.binning.bins import fine_bins
from validator.checks.fairness.attributes import Attribute
from validator.checks.fairness.declared import ATTRIBUTES, comparable, group_label
from validator.checks.presenting import sentences, value_of
from validator.declaration import FEATURES, NotRunError, check
from validator.loans import Loans
from validator.results import Block, Cell, Measure, Message, Table, Unit, first_few, lead, say
from validator.stats.arrays import Ints, sum_by
from validator.stats.contrasts import UNDEFINED, delong_gini
from validator.stats.estimate import Estimate
from validator.stats.ranking import Ranking, gini
from validator.study import Concern, Study, Trial

_STANDS_IN = Concern(
    limit="proxy",
    title=say("A feature stands in for a protected attribute"),
    observation=say("{feature} alone tells {group} from the rest with a Gini of {value:full}."),
    action=say("If a model uses the feature, record why it is needed, and compare the model with one that lacks it."),
)
_USED = Concern(
    limit="protected_factors",
    title=say("A protected attribute is a factor of the model"),
    observation=say("The factors of {model} include {attributes}."),
    action=say("Confirm that the law allows its use for this product, or refit the model without it."),
)
_PARTS = 10
_FEWEST_IN_A_GROUP = 50
_SHOWN = 8


@check(
    "fairness.proxies",
    say("Features that stand in for an attribute"),
    needs=[ATTRIBUTES, FEATURES],
    limits=["proxy", "protected_factors"],
)
def proxies(study: Study) -> Iterator[Block]:
    found, loans = comparable(study), study.reviewed
    half = loans.design.folds(2, study.spec.seed) == 0
    searched, fresh = loans.where(half), loans.where(~half)

    def screen(feature: str) -> list[tuple[Attribute, int, Estimate]]:
        column = study.portfolio.read_feature(feature)
        bins = fine_bins(column, searched, _PARTS)
        bin_of = bins.assign(column).astype(np.intp)
        others = [one for one in found if one.name.casefold() != feature.casefold()]
        return [(one, *_giveaway(one, bin_of, len(bins), searched, fresh)) for one in others]

    features = study.portfolio.features
    screened = study.workers.spread(screen, features, "Screening for proxies")
    pairs: list[tuple[str, Message, Measure]] = []
    for feature, results in zip(features, screened, strict=True):
        users = study.possible_users(feature)
        for attribute, group, strength in results:
            label = group_label(attribute, group)
            trial = Trial(
                _STANDS_IN,
                family=len(features) * len(found),
                screening=True,
                affects=users,
                details={"feature": feature, "group": label},
            )
            item = f"{attribute.name}: {feature}"
            if not np.isnan(strength.value):
                pairs.append(
                    (
                        feature,
                        label,
                        study.measure(
                            "proxy_gini",
                            strength,
                            Unit.INDEX,
                            sample=study.headline,
                            item=item,
                            trial=trial if users else None,
                        ),
                    )
                )
    pairs.sort(key=lambda pair: (not pair[2].flagged, -value_of(pair[2])))
    direct = list(_direct_use(study))
    if not (pairs or direct):
        raise NotRunError(say("The groups are too small, or there is no other feature, to look for a stand-in."))

    strongest = None
    if pairs:
        feature, label, measure = pairs[0]
        strongest = say(
            "The closest stand-in is {feature}, which tells {group} from the rest with a Gini of {gini:full}.",
            feature=feature,
            group=label,
            gini=measure,
        )
    uses = [one.finding.observation for one in direct if one.finding]
    yield lead(
        sentences(*uses, strongest) if uses or strongest else say("No model lists a protected attribute as a factor.")
    )
    yield from direct
    rows: list[list[Cell]] = [[feature, label, measure, _users(study, feature)] for feature, label, measure in pairs]
    yield Table(
        title=say("The features that say most about a protected group"),
        columns=[say("Feature"), say("Group"), say("Gini"), say("May be used by")],
        rows=rows,
        shown=_SHOWN,
        note=say("A model that does not list its factors may use any feature."),
    )


def _users(study: Study, feature: str) -> Message:
    users = study.possible_users(feature)
    return say("{names}", names=first_few(users)) if users else say("no model")


def _direct_use(study: Study) -> Iterator[Measure]:
    protected = {name.casefold() for name in study.spec.fairness.attributes}
    for model in study.models:
        if factors := study.spec.models[model].all_factors:
            used = [name for name in factors if name.casefold() in protected]
            yield study.measure(
                "protected_factors",
                len(used),
                Unit.COUNT,
                model=model,
                trial=Trial(_USED, details={"attributes": used}),
            )


def _giveaway(attribute: Attribute, bin_of: Ints, bins: int, searched: Loans, fresh: Loans) -> tuple[int, Estimate]:
    """The group that the bins reveal best in one half, and their Gini for it in the other."""
    code, groups = attribute.codes[searched.rows], len(attribute.labels)
    table = sum_by(code * bins + bin_of[searched.rows], searched.design.weight, groups * bins).reshape(groups, bins)
    everyone, rows = table.sum(axis=0), sum_by(code, None, groups)
    # One average loan is added to each bin, so that an empty one sits in the middle.
    orders = {
        group: Ranking.of((table[group] + table[group].sum() / everyone.sum()) / (everyone + 1))
        for group in attribute.groups
        if _FEWEST_IN_A_GROUP <= rows[group] <= len(searched) - _FEWEST_IN_A_GROUP
    }
    if not orders:
        return attribute.groups[0], UNDEFINED
    # Rounding lets the first of two groups, whose Ginis are the same, always be the one named.
    group = max(
        orders,
        key=lambda one: round(gini(orders[one].totals(everyone - table[one]), orders[one].totals(table[one])), 9),
    )
    order = Ranking(orders[group].level[bin_of[fresh.rows]], orders[group].values)
    return group, delong_gini(order, (attribute.codes[fresh.rows] == group).astype(np.float64), fresh.design)
