from dataclasses import replace

import pytest

from validator.checks import CHAPTERS
from validator.declaration import check
from validator.results import Unit, say
from validator.reviews.initial import INITIAL_VALIDATION
from validator.study import Concern, Trial

DECIDING = ("discrimination.gini", "calibration.ece", "economics.profit", "comparison.profit", "comparison.sensitivity")


@pytest.fixture
def few_checks(monkeypatch):
    """Only the checks that the sign-off reads, so that a test brings about each finding itself."""
    chapters = [replace(one, checks=[c for c in one.checks if c.id in DECIDING]) for one in CHAPTERS]
    monkeypatch.setattr("validator.api.validation.INITIAL_VALIDATION", replace(INITIAL_VALIDATION, chapters=chapters))


@pytest.fixture
def planted():
    """Makes a check that rates one exact value against a limit."""

    def make(limit, value, model=None, chapter="data"):
        @check(f"{chapter}.planted_{limit}", say("Planted"), limits=[limit])
        def function(study):
            concern = Concern(limit, say("Planted fault"), say("It is {value}."), say("Mend it."))
            yield study.measure(f"planted_{limit}", value, Unit.NUMBER, model=model, trial=Trial(concern))

        return function

    return make


@pytest.fixture
def crashing():
    @check("data.crashing", say("Crashing"))
    def function(study):
        raise KeyError("Jane Doe")

    return function
