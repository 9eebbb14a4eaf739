"""The settings of a modular rating, LightGBM and a random forest."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from validator.builders.recipe.common import FromFeatures, Stackable
from validator.spec.values import AnyCase, Columns, Direction, Fraction, InnerFraction


def _as_groups(value: Any) -> Any:
    """The qualitative factors by group. In a plain list, each factor is a group of its own."""
    return {str(name): name for name in value} if isinstance(value, list) else value


Share = Annotated[Fraction, Field(gt=0)]
"""A fraction above 0."""
_Grid = Field(min_length=1, max_length=8)
"""The constraint on a list of values for the grid search: from one to eight of them."""


class ModularRecipe(Stackable):
    """The settings of `kind = "modular"`, a rating of financial, qualitative and signal modules."""

    qualitative: Annotated[dict[str, Columns], BeforeValidator(_as_groups)] = {}
    """The categorical factors by group. Of each group, only the one with the best Gini stays."""
    signals: Columns = []
    """The columns of 0 and 1 that are warning signals."""
    percentile: Annotated[InnerFraction, Field(lt=0.5)] = 0.05
    """The tail that fixes a ratio's logistic curve: at 0.05, the 5th and 95th percentiles map to 0.05 and 0.95."""
    deviation: PositiveFloat = 50.0
    """The standard deviation to which each factor's scores are scaled."""
    min_gini: Fraction = 0.15
    """The Gini that a financial factor must exceed to be short-listed."""
    max_missing: Fraction = 0.05
    """The share of gaps at which a financial factor is left out."""
    max_correlation: Fraction = 0.5
    """The highest correlation that a financial factor may have with a stronger one."""
    min_category_rows: PositiveInt = 10
    """The fewest training loans for a category to get its own score."""
    drop_wrong_signs: bool = True
    """Whether to remove a factor whose weight would be negative."""
    central_tendency: InnerFraction | None = None
    """The mean PD to calibrate to; None keeps the logit's own curve."""

    def columns(self) -> Iterator[tuple[str, str]]:
        """Each key that names a column as an input of the model, with that column."""
        yield from super().columns()
        yield from (("qualitative", column) for column in self.category_columns())
        yield from (("signals", column) for column in self.signals)

    def category_columns(self) -> list[str]:
        """The qualitative factors, which are read as categories even if they hold numbers."""
        return [column for group in self.qualitative.values() for column in group]

    def faults(self) -> Iterator[str]:
        """A complaint for each column that is named twice among the qualitative factors and signals."""
        for column, times in Counter([*self.category_columns(), *self.signals]).items():
            if times > 1:
                yield f"qualitative and signals name '{column}' twice. A factor belongs to one group or module."


class BoostingRecipe(FromFeatures):
    """The settings of `kind = "lightgbm"`, gradient-boosted trees."""

    max_trees: Annotated[int, Field(ge=1, le=20_000)] = 2000
    learning_rate: Share = 0.05
    leaves: Annotated[int, Field(ge=2, le=1024)] = 15
    """The most leaves in a tree."""
    max_depth: PositiveInt | None = None
    min_leaf_rows: PositiveInt = 50
    feature_share: Share = 0.7
    """The share of the features drawn for each tree."""
    row_share: Share = 0.8
    """The share of the training loans drawn for each tree."""
    l2: NonNegativeFloat = 10.0
    """The strength of the L2 penalty on the leaves' values."""
    monotone: dict[str, Direction] = {}
    """Monotone constraints: whether a higher value of each feature must be safer or riskier."""
    patience: NonNegativeInt = 50
    """How many trees without improvement trigger early stopping; 0 turns it off."""
    stopping_share: Annotated[InnerFraction, Field(le=0.5)] = 0.2
    """The share of the training loans set aside for early stopping."""
    seeds: Annotated[int, Field(ge=1, le=20)] = 3
    """How many random seeds to train with. The first gives the model; all give the spread of Gini and profit."""

    def columns(self) -> Iterator[tuple[str, str]]:
        """Each key that names a column as an input of the model, with that column."""
        yield from super().columns()
        yield from (("monotone", column) for column in self.monotone)


class ForestRecipe(FromFeatures):
    """The settings of `kind = "random_forest"`, with its grid and calibration."""

    trees: Annotated[list[Annotated[int, Field(ge=1, le=5000)]], _Grid] = [300]
    """The numbers of trees for the grid search to try."""
    depths: Annotated[list[Annotated[int, Field(ge=1, le=40)]], _Grid] = [4, 6, 8]
    """The greatest depths of a tree for the grid search to try."""
    feature_shares: Annotated[list[Share], _Grid] = [0.2, 0.4]
    """The shares of the columns offered to each split, for the grid search to try."""
    min_leaf_rows: PositiveInt = 5
    max_correlation: Fraction = 0.9
    """The highest rank correlation that a feature may have with a more important one."""
    max_dummies: NonNegativeInt = 12
    """How many of a category's commonest labels may get a 0/1 column."""
    balanced: bool = True
    """Whether defaults and good loans get the same total weight in training."""
    calibration: Annotated[Literal["platt", "isotonic"], AnyCase] = "platt"
    """The kind of curve that turns the forest's vote into a PD."""
