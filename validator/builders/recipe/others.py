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


class ModularRecipe(Stackable):
    """The settings of `kind = "modular"`, a rating of financial, qualitative and signal modules."""

    qualitative: Annotated[dict[str, Columns], BeforeValidator(_as_groups)] = {}
    signals: Columns = []
    percentile: Annotated[InnerFraction, Field(lt=0.5)] = 0.05
    deviation: PositiveFloat = 50.0
    min_gini: Fraction = 0.15
    max_missing: Fraction = 0.05
    max_correlation: Fraction = 0.5
    min_category_rows: PositiveInt = 10
    drop_wrong_signs: bool = True
    central_tendency: InnerFraction | None = None

    def columns(self) -> Iterator[tuple[str, str]]:
        yield from super().columns()
        yield from (("qualitative", column) for column in self.category_columns())
        yield from (("signals", column) for column in self.signals)

    def category_columns(self) -> list[str]:
        return [column for group in self.qualitative.values() for column in group]

    def faults(self) -> Iterator[str]:
        for column, times in Counter([*self.category_columns(), *self.signals]).items():
            if times > 1:
                yield f"qualitative and signals name '{column}' twice. A factor belongs to one group or module."


class BoostingRecipe(FromFeatures):
    """The settings of `kind = "lightgbm"`, gradient-boosted trees."""

    max_trees: Annotated[int, Field(ge=1, le=20_000)] = 2000
    learning_rate: Share = 0.05
    leaves: Annotated[int, Field(ge=2, le=1024)] = 15
    max_depth: PositiveInt | None = None
    min_leaf_rows: PositiveInt = 50
    feature_share: Share = 0.7
    row_share: Share = 0.8
    l2: NonNegativeFloat = 10.0
    monotone: dict[str, Direction] = {}
    patience: NonNegativeInt = 50
    stopping_share: Annotated[InnerFraction, Field(le=0.5)] = 0.2
    seeds: Annotated[int, Field(ge=1, le=20)] = 3

    def columns(self) -> Iterator[tuple[str, str]]:
        yield from super().columns()
        yield from (("monotone", column) for column in self.monotone)


class ForestRecipe(FromFeatures):
    """The settings of `kind = "random_forest"`, with its grid and calibration."""

    trees: Annotated[list[Annotated[int, Field(ge=1, le=5000)]], _Grid] = [300]
    depths: Annotated[list[Annotated[int, Field(ge=1, le=40)]], _Grid] = [4, 6, 8]
    feature_shares: Annotated[list[Share], _Grid] = [0.2, 0.4]
    min_leaf_rows: PositiveInt = 5
    max_correlation: Fraction = 0.9
    max_dummies: NonNegativeInt = 12
    balanced: bool = True
    calibration: Annotated[Literal["platt", "isotonic"], AnyCase] = "platt"
