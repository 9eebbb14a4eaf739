"""Step 7: the expert's bins, merged spellings, and bins whose intervals overlap. Each change is priced in Gini."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from validator.analyses.bins import Bins, Groups, Intervals, declared_bins
from validator.analyses.development import Change, Removal
from validator.analyses.logit import correlations, standardised, variance_inflation
from validator.analyses.woe import WoeTable
from validator.builders.material import Material
from validator.builders.recipe.scorecard import Scorecard
from validator.builders.scorecard.filters import tuning_samples
from validator.builders.scorecard.trials import Fit, Sample, fit
from validator.builders.screening import counted
from validator.errors import InputError
from validator.portfolio import Categories, Column
from validator.spec import DeclaredBins


def woe_samples(material: Material, tables: list[WoeTable]) -> tuple[Sample, Sample]:
    """The factors' weights of evidence, on train and on validation."""
    train, validation = (
        Sample(np.empty((len(tables), len(loans))), loans.outcome, loans.design) for loans in material.tuning
    )
    for at, table in enumerate(tables):
        woe = table.woe[table.bins.assign(material.read(table.feature))]
        train.factors[at], validation.factors[at] = (woe[loans.rows] for loans in material.tuning)
    return train, validation


class Corrector:
    def __init__(self, material: Material, tables: list[WoeTable], settings: Scorecard) -> None:
        self._material, self._settings = material, settings
        self._tail = (1 - material.spec.confidence) / 2
        self._tables, self._samples = list(tables), woe_samples(material, tables)
        self._chosen = list(range(len(tables)))
        self._model: Fit | None = None
        self._ginis = self._refit()
        self.changes: list[Change] = []
        self.removals: list[Removal] = []

    def corrected(self) -> list[WoeTable]:
        correction, features = self._settings.correction, [table.feature for table in self._tables]
        for feature in self._settings.spelled_out():
            if feature not in features:
                self._log(feature, "unused", 0, 0)
        for at, feature in enumerate(features):
            self._material.workers.report(self._material.label("correcting bins"), at, len(features))
            column = self._material.read(feature)
            if feature in correction.bins:
                self._rebin(at, column, declared_bins(column, correction.bins[feature]), "expert_bins")
                continue
            if feature in correction.spellings:
                self._rebin(
                    at, column, _respelled(self._tables[at], column, correction.spellings[feature]), "spellings"
                )
            if correction.merge_overlaps and feature not in self._material.spec.bins:
                self._merge_overlaps(at, column)
        self._material.workers.report(self._material.label("correcting bins"), len(features), len(features))
        while breach := next(self._breaches(), None):
            self._drop(*breach)
        return [self._tables[at] for at in self._chosen]

    def _merge_overlaps(self, at: int, column: Column) -> None:
        """The two neighbours that are hardest to tell apart go first."""
        while at in self._chosen:
            table = self._tables[at]
            pairs = [pair for sample in table.counts for pair in table.neighbours(sample, self._tail) if pair.overlap]
            if not pairs:
                return
            worst = max(pairs, key=lambda pair: pair.p_value)
            bins, detail = _merged(table, column, worst.first, worst.second)
            if bins.regular == 1 and not self._set_apart_tells(self._counted(at, column, bins)):
                self._drop(at, {"reason": "overlap"})
            else:
                self._rebin(at, column, bins, "merged", **detail)

    def _set_apart_tells(self, table: WoeTable) -> bool:
        """Whether the gaps or a special value differ from the one regular bin on both samples."""

        def clear(apart: int) -> bool:
            ends = [
                [counts.estimate(one).between(self._tail) for one in (0, apart)] for counts in table.counts.values()
            ]
            return all(a[1] < b[0] or b[1] < a[0] for a, b in ends)

        return any(map(clear, range(1, len(table.bins))))

    def _breaches(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """The stepwise limits still have to hold once the bins have changed. Of a pair, the later factor goes."""
        if not self._model or not self._chosen:
            return
        limits, train = self._settings.stepwise, self._samples[0]
        standard = standardised(train.factors[self._chosen].T, train.design.weight)[0]
        correlation = correlations(standard, train.design.weight)
        worst = [
            ("sign", self._model.coefficients[1:], 0.0),
            ("p_value", self._model.p_values, limits.max_p_value),
            ("correlation", np.abs(np.tril(correlation, -1)).max(axis=1), limits.max_correlation),
            ("vif", variance_inflation(correlation), limits.max_vif),
        ]
        for reason, values, limit in worst:
            if values.max() > limit:
                yield self._chosen[values.argmax()], {"reason": reason, "value": values.max(), "limit": limit}

    def _counted(self, at: int, column: Column, bins: Bins) -> WoeTable:
        return counted(self._tables[at].feature, column, bins, tuning_samples(self._material))

    def _rebin(self, at: int, column: Column, bins: Bins, action: str, **detail: object) -> None:
        before, table = self._tables[at], self._counted(at, column, bins)
        if np.count_nonzero(table.reference.rows) < 2:
            self._drop(at, {"reason": "constant"})
            return
        self._tables[at], woe = table, table.woe[bins.assign(column)]
        for sample, loans in zip(self._samples, self._material.tuning, strict=True):
            sample.factors[at] = woe[loans.rows]
        self._log(table.feature, action, before.bins.regular, bins.regular, **detail)

    def _drop(self, at: int, why: dict[str, Any]) -> None:
        table = self._tables[at]
        self._chosen.remove(at)
        self.removals.append(Removal(feature=table.feature, **why))
        self._log(table.feature, "dropped", table.bins.regular, 0)

    def _log(self, feature: str, action: str, before: int, after: int, **detail: object) -> None:
        earlier, self._ginis = self._ginis, self._refit()
        costs = {"train_cost": earlier[0] - self._ginis[0], "validation_cost": earlier[1] - self._ginis[1]}
        facts = {"feature": feature, "action": action, "bins_before": before, "bins_after": after}
        self.changes.append(Change.model_validate(facts | costs | detail))

    def _refit(self) -> list[float]:
        warm = self._model.coefficients if self._model and list(self._model.chosen) == self._chosen else None
        self._model = model = fit(self._samples[0], self._chosen, warm)
        if model is None:
            name = self._material.name
            raise InputError(
                f"models.{name}: the logit cannot be solved once the bins are corrected (step 7). Look for a bin that "
                f"holds one class only in models.{name}.correction, or set merge_overlaps = false there."
            )
        return [sample.gini(self._chosen, model.coefficients[1:]) for sample in self._samples]


def _merged(table: WoeTable, column: Column, first: int, second: int) -> tuple[Bins, dict[str, object]]:
    """With the bins between the two, which are empty on the sample that compared them."""
    order = table.order
    run = order[order.index(first) : order.index(second) + 1]
    if isinstance(table.bins, Intervals):
        edges = table.bins.edges
        return replace(table.bins, edges=np.delete(edges, run[:-1])), {"edges": edges[run[:-1]].tolist()}
    assert isinstance(table.bins, Groups)
    members = table.bins.members
    joined = [label for one in run for label in members[one]]
    others = [labels for one, labels in enumerate(members) if one not in run]
    return _grouped(column, [*others, joined]), {"labels": joined}


def _respelled(table: WoeTable, column: Column, spellings: DeclaredBins) -> Bins:
    """Each set of spellings moves to the bin of the commonest among them."""
    same = declared_bins(column, spellings)
    assert isinstance(same, Groups)
    assert isinstance(table.bins, Groups)
    assert isinstance(column, Categories)
    groups = [list(labels) for labels in table.bins.members]
    rows = dict(zip(column.labels, np.bincount(column.codes, minlength=column.rare), strict=False))
    for labels in same.members:
        if binned := [label for label in labels if any(label in group for group in groups)]:
            commonest = max(binned, key=rows.__getitem__)
            for group in groups:
                group[:] = [one for one in group if one not in labels] + (labels if commonest in group else [])
    return _grouped(column, [group for group in groups if group])


def _grouped(column: Column, groups: list[list[str]]) -> Groups:
    assert isinstance(column, Categories)
    code_of = {label: code for code, label in enumerate(column.labels)}
    return Groups.of(column, [[code_of[label] for label in group] for group in groups])
