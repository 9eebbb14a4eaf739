"""The options of `validator run DATA`, which stand in for a spec."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

from validator.cli.reading import name_reading_options
from validator.errors import InputError, did_you_mean, rewording_problems

_OPTIONS_FOR_SPEC_PHRASES = {
    "data.segments": "--segment",
    "bad = [...] under [data]": "--bad LABEL",
    "in unknown = [...]": "in data.unknown",
    "score and higher_is": "--score and --higher-is",
    " Paths in a spec start from the spec's own folder.": "",
}
"""What replaces each phrase about a spec in an error, for a user who gave options and no spec."""
_DATA_KEY = re.compile(r"[ \[]data\.[a-z_]+")
"""Matches the mention of a spec's `data.` key in an error."""


@dataclass(frozen=True)
class ColumnOptions:
    """The options that say what each column of a file of loans is."""

    roles: dict[str, str | None]
    """The columns named by `--target`, `--date` and the like, by their key under [data]."""
    reading: dict[str, str | None]
    """`--encoding` and the other options on how the file is read, by their key under [data]."""
    bad: list[str]
    """The target's labels that mean default."""
    segment: list[str]
    """The columns that divide the loans into segments."""
    pd: list[str]
    """The columns that each hold a model's PD."""
    score: list[str]
    """The columns that each hold a model's score."""
    higher_is: list[str]
    """Whether a higher score is "safer" or "riskier": once for all scores, or once for each."""
    champion: str | None
    """The column of the model in use."""

    @contextmanager
    def spec_for(self, source: Path) -> Iterator[Path | dict[str, Any]]:
        """The spec file itself, or the spec that the options amount to. Complaints about the latter name options."""
        if source.suffix.lower() == ".toml":
            if given := self._given_options():
                raise InputError(f"{source} is a spec, which describes the data itself. Leave out {', '.join(given)}.")
            yield source
            return
        if problems := list(self._problems(source)):
            raise InputError(*problems)
        with rewording_problems(self._name_options):
            yield self._spec(source)

    def _given_options(self) -> list[str]:
        """The names of the options that the user gave, such as `--target`."""
        others = {name: value for name, value in vars(self).items() if name not in ("roles", "reading")}
        values = self.roles | self.reading | others
        return [f"--{name.replace('_', '-')}" for name, value in values.items() if value]

    def _problems(self, source: Path) -> Iterator[str]:
        """What is missing from the options, or at odds in them."""
        models = [*self.pd, *self.score]
        if not self._given_options():
            yield f"{source} is not a .toml spec. If it holds loans, name its columns: --target COL --pd COL."
            return
        if not self.roles["target"]:
            yield "Name the column of outcomes with --target COL."
        if not models:
            yield "Name a model's column with --pd COL (probabilities) or --score COL (points)."
        if len(set(models)) < len(models):
            yield "A column is given twice with --pd or --score. Give each model once."
        if self.score and not self.higher_is:
            yield f"--score {self.score[0]} has no direction. Add --higher-is safer or --higher-is riskier."
        elif self.higher_is and not self.score:
            yield "--higher-is belongs with --score: a higher PD is always riskier."
        elif len(self.higher_is) not in (1, len(self.score)):
            yield "Give --higher-is once for all scores, or once for each --score."
        for direction in self.higher_is:
            if direction.lower() not in ("safer", "riskier"):
                yield f"--higher-is should be safer or riskier, not '{direction}'."
        if self.champion and self.champion not in models:
            yield f"--champion {self.champion} is not given with --pd or --score.{did_you_mean(self.champion, models)}"

    def _spec(self, source: Path) -> dict[str, Any]:
        """The spec that the options amount to, for this file of loans."""
        models = {column: {"pd": column} for column in self.pd}
        models |= {
            column: {"score": column, "higher_is": way} for column, way in zip(self.score, cycle(self.higher_is))
        }
        if self.champion:
            models[self.champion]["role"] = "champion"
        data = {"path": source, **self.roles, "bad": self.bad or None, "segments": self.segment}
        data |= {key: value for key, value in self.reading.items() if value is not None}
        return {"data": data, "models": models}

    def _name_options(self, problem: str) -> str:
        """A problem with the spec, reworded to name options where it named keys."""
        options = _OPTIONS_FOR_SPEC_PHRASES | {f"data.{key}": f"--{key}" for key in [*self.roles, "bad"]}
        options |= {f"models.{column}.pd": "--pd" for column in self.pd}
        options |= {f"models.{column}.score": "--score" for column in self.score}
        phrases = "|".join(map(re.escape, options))
        problem = re.sub(rf"(?:{phrases})(?!\w)", lambda match: options[match[0]], problem.removeprefix("spec: "))
        problem = name_reading_options(problem)
        return problem + (" Such keys go in a spec; `validator init` drafts one." if _DATA_KEY.search(problem) else "")
