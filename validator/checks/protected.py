"""Which of a model's inputs the spec declares as protected, or as permitted."""

import re
from collections.abc import Sequence

from validator.checks.leaks import inputs_in_use
from validator.checks.lookalikes import AGE, kind_by_name
from validator.models.columns import name_lookup
from validator.study import Study


def sources_of(study: Study, column: str, through: tuple[str, ...] = ()) -> list[str]:
    """The column and all that the spec derives it from, but none that is permitted or reached only through one."""
    derived = study.spec.data.derived
    if column in through or name_lookup(study.spec.fairness.permitted)(column) >= 0:
        return []
    if (position := name_lookup(list(derived))(column)) < 0:
        return [column]
    words = re.findall(r"""'[^']*'|"([^"]+)"|(\w+)""", list(derived.values())[position])
    names = filter(None, map("".join, words))
    return [column, *(source for name in names for source in sources_of(study, name, (*through, column)))]


def declared_sources(study: Study, column: str) -> list[str]:
    """The declared protected attributes that the column is, or is derived from, unless their use is permitted."""
    position_of = name_lookup(study.spec.fairness.attributes)
    return [source for source in sources_of(study, column) if position_of(source) >= 0]


def protected_inputs(study: Study, model: str) -> list[str]:
    """The columns through which the model reads a declared protected attribute without being permitted to."""
    return [column for column in inputs_in_use(study, model) if declared_sources(study, column)]


def is_only_age(study: Study, columns: Sequence[str]) -> bool:
    """Whether age is the only declared attribute that these columns carry."""
    return all(kind_by_name(source) is AGE for column in columns for source in declared_sources(study, column))
