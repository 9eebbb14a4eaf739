"""The check for features that stand in for a protected attribute, and for its direct use."""

from collections.abc import Iterator

import numpy as np

from validator.binning.bins import fine_bins
from validator.checks.fairness.attributes import ATTRIBUTES, ProtectedAttribute, protected_attributes
from validator.checks.leaks import inputs_in_use
from validator.checks.presenting import sentences, value_of
from validator.checks.protected import declared_sources, protected_inputs
from validator.declaration import FEATURES, NotRunError, check
from validator.loans import Loans
from validator.results import Block, Item, Measure, Message, Table, Unit, Value, first_few, lead, say
from validator.stats.arrays import Ints, sum_by
from validator.stats.contrasts import UNDEFINED, delong_gini
from validator.stats.estimate import Estimate
from validator.stats.ranking import Ranking, gini
from validator.study import Concern, Study, Trial

_PROXY = Concern(
    limit="proxy",
    title=say("A feature stands in for a protected attribute"),
    observation=say("In {sample}, {feature} alone tells {group} from the rest with a Gini of {value:full}."),
    action=say("If a model uses the feature, record why it is needed, and compare the model with one that lacks it."),
)
"""The concern that a feature stands in for a protected attribute."""
_PROTECTED_FACTOR = Concern(
    limit="protected_factors",
    title=say("A protected attribute is a factor of the model"),
    observation=say("The factors of {model} include {attributes}."),
    action=say(
        "Refit without it, or record the legal ground on which it may be used and list it in fairness.permitted."
    ),
    cause="protected",
)
"""The concern that a protected attribute is itself a factor of a model."""
_BINS_PER_FEATURE = 10
_PROXIES_SHOWN = 8


@check(
    "fairness.proxies",
    say("Features that stand in for an attribute"),
    needs=[ATTRIBUTES, FEATURES],
    limits=["proxy", "protected_factors"],
)
def proxies(study: Study) -> Iterator[Block]:
    """Test whether any feature alone tells a protected group from the rest, or a model uses the attribute itself."""
    attributes, loans, features = protected_attributes(study), study.reviewed, study.portfolio.features
    half = loans.design.folds(2, study.spec.seed) == 0
    searched, fresh = loans.where(half), loans.where(~half)

    def screen(feature: str) -> list[tuple[ProtectedAttribute, int, Estimate]]:
        column = study.portfolio.read_feature(feature)
        bins = fine_bins(column, searched, _BINS_PER_FEATURE)
        bin_of, least_rows = bins.assign(column).astype(np.intp), study.evidence_rules.min_proxy_rows
        return [
            (attribute, *_best_revealed_group(attribute, bin_of, len(bins), searched, fresh, least_rows))
            for attribute in attributes
            if attribute.name.casefold() != feature.casefold()
        ]

    suspects: list[tuple[str, Message, Measure, Message]] = []
    for feature, results in zip(features, study.workers.spread(screen, features, "Screening for proxies"), strict=True):
        users = [
            model for model in study.possible_users(feature) if feature in (inputs_in_use(study, model) or [feature])
        ]
        used_by = say("{names}", names=first_few(users)) if users else say("no model")
        for attribute, group, strength in results:
            if np.isnan(strength.value):
                continue
            label = attribute.label(group)
            item = Item(f"{attribute.name}: {feature}", {"pair": (attribute.name, feature)})
            details: dict[str, Value] = {"feature": feature, "group": label}
            trial = Trial(
                _PROXY, family=len(features) * len(attributes), screening=True, affects=users, details=details
            )
            # A stand-in is no fault where the attribute itself may be used.
            is_rated = users and declared_sources(study, attribute.name)
            measure = study.measure(
                "proxy_gini", strength, Unit.INDEX, sample=study.headline, item=item, trial=trial if is_rated else None
            )
            suspects.append((feature, label, measure, used_by))
    suspects.sort(key=lambda suspect: (not suspect[2].flagged, -value_of(suspect[2])))
    direct = list(_direct_use(study))
    if not (suspects or direct):
        raise NotRunError(say("The groups are too small, or there is no other feature, to look for a stand-in."))

    parts = [measure.finding.observation for measure in direct if measure.finding]
    parts += filter(None, [_unknown_use(study)])
    if suspects:
        feature, label, measure, _ = suspects[0]
        wording = say(
            "The closest stand-in is {feature}, which tells {group} from the rest with a Gini of {gini:full}."
        )
        parts.append(wording.given(feature=feature, group=label, gini=measure))
    yield lead(sentences(*parts or [say("No model lists a protected attribute as a factor.")]))
    yield from direct  # So that their findings come before those on stand-ins.
    yield Table(
        title=loans.caption(say("The features that say most about a protected group")),
        columns=[say("Feature"), say("Group"), say("Gini"), say("May be used by")],
        rows=list(map(list, suspects)),
        shown=_PROXIES_SHOWN,
        note=say("A model that does not list its factors may use any feature."),
    )


def _direct_use(study: Study) -> Iterator[Measure]:
    """For each model that lists what it reads, the rated number of those that are protected attributes."""
    for model in filter(study.features_of, study.models):
        # A supplied model that is no regression has this rated among its inputs.
        if study.spec.models[model].all_factors or model not in study.portfolio.supplied:
            used = protected_inputs(study, model)
            trial = Trial(_PROTECTED_FACTOR, details={"attributes": used})
            yield study.measure("protected_factors", len(used), Unit.COUNT, model=model, trial=trial)


def _unknown_use(study: Study) -> Message | None:
    """A sentence on the declared attributes that are features, if some model does not say what it reads."""
    silent = [model for model in study.models if not study.features_of(model)]
    exposed = [feature for feature in study.portfolio.features if declared_sources(study, feature)]
    wording = say("The spec does not list the inputs of {models}, which may include {names}.")
    return wording.given(models=silent, names=first_few(exposed)) if silent and exposed else None


def _best_revealed_group(
    attribute: ProtectedAttribute, bin_of: Ints, bins: int, searched: Loans, fresh: Loans, least_rows: int
) -> tuple[int, Estimate]:
    """The protected group that a feature's bins reveal best in one half of the loans, and their Gini in the other."""
    code, groups = attribute.codes[searched.rows], len(attribute.bins)
    table = sum_by(code * bins + bin_of[searched.rows], searched.design.weight, groups * bins).reshape(groups, bins)
    everyone, rows = table.sum(axis=0), sum_by(code, None, groups)
    # One average loan is added to each bin, so that an empty one sits in the middle.
    orders = {
        group: Ranking.of((table[group] + table[group].sum() / everyone.sum()) / (everyone + 1))
        for group in attribute.groups
        if least_rows <= rows[group] <= len(searched) - least_rows
    }
    if not orders:
        return attribute.groups[0], UNDEFINED
    ginis = {
        group: gini(order.totals(everyone - table[group]), order.totals(table[group]))
        for group, order in orders.items()
    }
    # Rounding lets the first of two groups, whose Ginis are the same, always be the one named.
    group = max(ginis, key=lambda group: round(ginis[group], 9))
    order = Ranking(orders[group].level[bin_of[fresh.rows]], orders[group].values)
    return group, delong_gini(order, (attribute.codes[fresh.rows] == group).astype(np.float64), fresh.design)
