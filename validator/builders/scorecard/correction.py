"""Step 7: the expert's bins, merged spellings, and bins whose intervals overlap. Each change is priced in Gini."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from validator.binning.bins import Bins, CategoryGroups, Intervals, declared_bins
from validator.binning.woe import Neighbours, WoeTable
from validator.builders.recipe.scorecard import ScorecardRecipe
from validator.builders.scorecard.candidates import CandidateFit, WoeSample, fit_factors
from validator.builders.screening import woe_table
from validator.builders.training import TrainingData
from validator.development import BinCorrection, Removal
from validator.errors import InputError
from validator.portfolio import CategoricalColumn, Column
from validator.spec import DeclaredBins
from validator.stats.logit import correlations, standardise, variance_inflation

Merge = tuple[Bins, dict[str, object]]
"""The result of merging bins: the new bins, and the removed edges or joined labels to record."""


def woe_samples(training: TrainingData, tables: list[WoeTable]) -> tuple[WoeSample, WoeSample]:
    """The factors' weights of evidence, on train and on validation."""
    train, validation = (
        WoeSample(np.empty((len(tables), len(loans))), loans.outcome, loans.design) for loans in training.tuning
    )
    for at, table in enumerate(tables):
        woe = table.woe[table.bins.assign(training.read(table.feature))]
        train.factors[at], validation.factors[at] = (woe[loans.rows] for loans in training.tuning)
    return train, validation


class BinCorrector:
    """Corrects the chosen factors' bins, refitting after each change and logging what it cost in Gini."""

    def __init__(self, training: TrainingData, tables: list[WoeTable], settings: ScorecardRecipe) -> None:
        self._training, self._settings = training, settings
        self._tail = (1 - training.spec.confidence) / 2
        self._tables, self._samples = list(tables), woe_samples(training, tables)
        self._chosen = list(range(len(tables)))
        self._model: CandidateFit | None = None
        self._ginis = self._refit()
        self.changes: list[BinCorrection] = []
        self.removals: list[Removal] = []

    def correct(self) -> list[WoeTable]:
        """Make the recipe's corrections, and return the tables of the factors that are left."""
        correction, features = self._settings.correction, [table.feature for table in self._tables]
        for feature in self._settings.spelled_out():
            if feature not in features:
                self._log(feature, "unused", 0, 0)
        for at, feature in enumerate(features):
            self._training.workers.report(self._training.label("correcting bins"), at, len(features))
            column = self._training.read(feature)
            if feature in correction.bins:
                self._rebin(at, column, declared_bins(column, correction.bins[feature]), "expert_bins")
                continue
            if feature in correction.spellings:
                merged = _merge_spellings(self._tables[at], column, correction.spellings[feature])
                self._rebin(at, column, merged, "spellings")
            if correction.merge_overlaps and feature not in self._training.spec.bins:
                self._merge_overlaps(at, column)
        self._training.workers.report(self._training.label("correcting bins"), len(features), len(features))
        while broken := next(self._broken_limits(), None):
            self._drop(*broken)
        return [self._tables[at] for at in self._chosen]

    def _merge_overlaps(self, at: int, column: Column) -> None:
        """Merge a factor's neighbouring bins until none overlap, the two that are hardest to tell apart first."""
        table, merges = self._tables[at], []
        while pairs := self._overlapping_pairs(table):
            worst, order = max(pairs, key=lambda pair: pair.p_value), table.order
            # With any bins between the two, which are empty on the sample that compared them.
            run = order[order.index(worst.first) : order.index(worst.second) + 1]
            merges.append(_merge_runs(table.bins, column, [run]))
            table = self._table_with(at, column, merges[-1][0])
        if merges and table.bins.regular == 1:
            if halves := self._best_division_in_two(at, column):
                merges = [halves]
            elif not self._special_bins_differ(table):
                self._drop(at, {"reason": "overlap"})
                return
        for bins, detail in merges:
            self._rebin(at, column, bins, "merged", **detail)

    def _overlapping_pairs(self, table: WoeTable) -> list[Neighbours]:
        """Neighbouring bins whose default rates' intervals overlap on either sample."""
        return [pair for sample in table.counts for pair in table.neighbours(sample, self._tail) if pair.overlap]

    def _best_division_in_two(self, at: int, column: Column) -> Merge | None:
        """The division into two bins with the highest IV and no overlap, which merging pair by pair can miss."""
        bins = self._tables[at].bins
        order = self._tables[at].order[: bins.regular]
        merges = [_merge_runs(bins, column, [order[:cut], order[cut:]]) for cut in range(1, len(order))]
        tables = [self._table_with(at, column, halves) for halves, _ in merges]
        clear = [cut for cut, table in enumerate(tables) if not self._overlapping_pairs(table)]
        return merges[max(clear, key=lambda cut: tables[cut].information("train").distance.value)] if clear else None

    def _special_bins_differ(self, table: WoeTable) -> bool:
        """Whether the gaps or a special value differ from the one regular bin on both samples."""

        def differs(apart: int) -> bool:
            ends = [[counts.estimate(at).between(self._tail) for at in (0, apart)] for counts in table.counts.values()]
            return all(a[1] < b[0] or b[1] < a[0] for a, b in ends)

        return any(map(differs, range(1, len(table.bins))))

    def _broken_limits(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """The factors that break a stepwise limit now that the bins have changed. Of a pair, the later one."""
        if not self._model or not self._chosen:
            return
        limits, train = self._settings.stepwise, self._samples[0]
        standard = standardise(train.factors[self._chosen].T, train.design.weight)[0]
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

    def _table_with(self, at: int, column: Column, bins: Bins) -> WoeTable:
        """The WoE table that a factor would have with these bins."""
        return woe_table(self._tables[at].feature, column, bins, self._training.tuning._asdict())

    def _rebin(self, at: int, column: Column, bins: Bins, action: str, **detail: object) -> None:
        """Give a factor new bins, or drop it if they leave it constant."""
        before, table = self._tables[at], self._table_with(at, column, bins)
        if np.count_nonzero(table.reference.rows) < 2:
            self._drop(at, {"reason": "constant"})
            return
        self._tables[at], woe = table, table.woe[bins.assign(column)]
        for sample, loans in zip(self._samples, self._training.tuning, strict=True):
            sample.factors[at] = woe[loans.rows]
        self._log(table.feature, action, before.bins.regular, bins.regular, **detail)

    def _drop(self, at: int, why: dict[str, Any]) -> None:
        """Take a factor out of the model, with these fields for its `Removal`."""
        table = self._tables[at]
        self._chosen.remove(at)
        self.removals.append(Removal(feature=table.feature, **why))
        self._log(table.feature, "dropped", table.bins.regular, 0)

    def _log(self, feature: str, action: str, before: int, after: int, **detail: object) -> None:
        """Refit the model, and record a change with its cost in Gini."""
        earlier, self._ginis = self._ginis, self._refit()
        detail["train_cost"], detail["validation_cost"] = np.subtract(earlier, self._ginis)
        change = BinCorrection(feature=feature, action=action, bins_before=before, bins_after=after, **detail)
        self.changes.append(change)

    def _refit(self) -> list[float]:
        """Fit the logit on the factors as they stand, and return its Gini on train and on validation."""
        warm = self._model.coefficients if self._model and list(self._model.chosen) == self._chosen else None
        self._model = model = fit_factors(self._samples[0], self._chosen, warm)
        if model is None:
            name = self._training.name
            raise InputError(
                f"models.{name}: the logit cannot be solved once the bins are corrected (step 7). Look for a bin that "
                f"holds one class only in models.{name}.correction, or set merge_overlaps = false there."
            )
        return [sample.gini(self._chosen, model.coefficients[1:]) for sample in self._samples]


def _merge_runs(bins: Bins, column: Column, runs: list[list[int]]) -> Merge:
    """The bins with each run of neighbours merged into one."""
    if isinstance(bins, Intervals):
        inner = [edge for run in runs for edge in run[:-1]]
        return replace(bins, edges=np.delete(bins.edges, inner)), {"edges": bins.edges[inner].tolist()}
    assert isinstance(bins, CategoryGroups)
    joined = [[label for at in run for label in bins.members[at]] for run in runs]
    others = [labels for at, labels in enumerate(bins.members) if not any(at in run for run in runs)]
    moved = [label for run, labels in zip(runs, joined, strict=True) if len(run) > 1 for label in labels]
    return _category_groups(column, [*others, *joined]), {"labels": moved}


def _merge_spellings(table: WoeTable, column: Column, spellings: DeclaredBins) -> Bins:
    """The bins with each set of spellings moved to the bin of the commonest among them."""
    same = declared_bins(column, spellings)
    assert isinstance(same, CategoryGroups)
    assert isinstance(table.bins, CategoryGroups)
    assert isinstance(column, CategoricalColumn)
    groups = [list(labels) for labels in table.bins.members]
    rows = dict(zip(column.labels, np.bincount(column.codes, minlength=column.rare), strict=False))
    for labels in same.members:
        if binned := [label for label in labels if any(label in group for group in groups)]:
            commonest = max(binned, key=rows.__getitem__)
            for group in groups:
                group[:] = [label for label in group if label not in labels] + (labels if commonest in group else [])
    return _category_groups(column, [group for group in groups if group])


def _category_groups(column: Column, groups: list[list[str]]) -> CategoryGroups:
    """The bins of a categorical column that hold these groups of labels."""
    assert isinstance(column, CategoricalColumn)
    code_of = {label: code for code, label in enumerate(column.labels)}
    return CategoryGroups.of(column, [[code_of[label] for label in group] for group in groups])
