"""A scorecard's settings, in the order of its steps, and those of a stack."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from validator.binning.optimal_bins import BinningSettings
from validator.builders.recipe.common import Settings, Stackable
from validator.settings import Section
from validator.spec import DeclaredBins
from validator.spec.values import AnyCase, Columns, Fraction, InnerFraction


class Filters(Section):
    """The limits that a feature must meet on gaps, power and stability before selection."""

    max_missing: Fraction = 0.95
    """The largest share of gaps that a feature may have."""
    max_same: Fraction = 0.999
    """The largest share of the loans that may have one and the same value."""
    min_iv: NonNegativeFloat = 0.02
    top_iv: PositiveInt | None = None
    """How many features to keep, highest information value first; None for no limit."""
    top_iv_share: InnerFraction | None = None
    """The share of the features to keep, highest information value first; None for no limit."""
    min_gini: Fraction = 0.02
    top_gini: PositiveInt | None = None
    """How many features to keep, highest Gini first; None for no limit."""
    top_gini_share: InnerFraction | None = None
    """The share of the features to keep, highest Gini first; None for no limit."""
    max_psi: PositiveFloat = 0.1
    max_ks: Fraction = 0.15
    """The largest Kolmogorov-Smirnov distance by which a feature may drift between samples or periods."""


class Stepwise(Section):
    """The limits of stepwise selection."""

    max_factors: Annotated[int, Field(ge=1, le=100)] = 30
    max_correlation: Fraction = 0.7
    max_p_value: Fraction = 0.05
    max_vif: Annotated[float, Field(gt=1)] = 4.0
    backward: bool = True
    """Whether each step also tries every candidate in place of the last factor but one."""
    min_gini_gain: Annotated[float, Field(ge=-1, le=0.1)] = 0.003
    """The least validation Gini that a step must add. The selection is cut before the first that adds less."""


class Correction(Section):
    """The changes to make to the chosen factors' bins."""

    merge_overlaps: bool = True
    """Whether to merge neighbouring bins whose default rates' confidence intervals overlap."""
    bins: dict[str, DeclaredBins] = {}
    """The expert's own bins for a chosen factor, used as given."""
    spellings: dict[str, DeclaredBins] = {}
    """For each factor, groups of labels that spell the same thing and so belong in one bin."""


class Points(Section):
    """The scale of points: `base` points at `odds` goods to one bad, and `to_double` more for twice the odds."""

    base: float = 600.0
    """The score of a loan at the reference odds."""
    odds: PositiveFloat = 50.0
    """The reference odds, in good loans to one bad."""
    to_double: PositiveFloat = 20.0
    """The points that double the odds (PDO)."""


class ScorecardRecipe(Stackable):
    """The settings of `kind = "scorecard"`, a logit on WoE."""

    filters: Filters = Filters()
    binning: BinningSettings = BinningSettings()
    stepwise: Stepwise = Stepwise()
    correction: Correction = Correction()
    points: Points = Points()

    def columns(self) -> Iterator[tuple[str, str]]:
        """Each key that names a column as an input of the model, with that column."""
        yield from super().columns()
        yield from (("correction.bins", column) for column in self.correction.bins)
        yield from (("correction.spellings", column) for column in self.correction.spellings)

    def spelled_out(self) -> dict[str, DeclaredBins]:
        """The expert's bins and the groups of spellings, by feature."""
        return self.correction.spellings | self.correction.bins

    def category_columns(self) -> list[str]:
        """The columns whose bins or spellings are groups of labels, and so are read as categories."""
        return [name for name, bins in self.spelled_out().items() if bins and isinstance(bins[0], list)]

    def faults(self) -> Iterator[str]:
        """A complaint for each correction or binning limit that does not fit the others."""
        for name, groups in self.correction.spellings.items():
            if not all(isinstance(group, list) for group in groups):
                yield f'correction.spellings.{name} takes groups of labels, like [["Moscow", "Msk"]].'
            if name in self.correction.bins:
                yield f"correction.spellings.{name} has bins as well. Put the spellings into the bins' groups."
        for limit in ("bins", "bin_size", "bin_defaults", "bin_goods"):
            least, most = (getattr(self.binning, f"{end}_{limit}") for end in ("min", "max"))
            if least and most and least > most:
                yield f"binning.min_{limit} is above max_{limit}, which is {most}. Lower one or raise the other."


class StackRecipe(Settings):
    """The settings of `kind = "stack"`, a logit on top of other models."""

    members: Annotated[Columns, Field(min_length=2)] | None = None
    """The names of the models to combine; by default, all the recipe's scorecards."""
    fill: Annotated[Literal["default_rate", "mean"], AnyCase] = "default_rate"
    """What stands in for a member's log-odds on loans that it does not score: their default rate, or its mean."""
