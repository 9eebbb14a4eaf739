"""A library call leaves the process as it found it, even when calls on two threads overlap."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from threadpoolctl import ThreadpoolController

import validator
from tests.support import loans, run
from validator.declaration import check
from validator.results import lead, say


def blas_threads():
    return {library["num_threads"] for library in ThreadpoolController().select(user_api="blas").info()}


def test_the_first_to_start_may_be_the_first_to_end():
    first_started, second_started, first_ended, seen = Event(), Event(), Event(), []

    def validate(started, wait_for):
        @check("data.waits", say("Waits"))
        def waits(study):
            warnings.simplefilter("ignore", FutureWarning)
            started.set()
            assert wait_for.wait(60)
            seen.append(blas_threads())
            yield lead(say("Done."))

        run(loans(100), "data.waits", checks=[waits])

    run(loans(100), "data.samples")  # Imports may add filters of their own.
    with ThreadPoolExecutor(2) as pool:
        before = blas_threads(), list(warnings.filters)
        first = pool.submit(validate, first_started, second_started)
        assert first_started.wait(60)
        second = pool.submit(validate, second_started, first_ended)
        first.result()
        first_ended.set()
        second.result()
        assert (blas_threads(), warnings.filters) == before
    assert seen == [{1}, {1}]


def test_a_build_that_starts_during_a_validation_and_outlasts_it():
    validating, building, validated, seen = Event(), Event(), Event(), []
    recipe = {"data": {"target": "y"}, "models": {"card": {"kind": "scorecard"}}}
    table = loans(1500)[["y", "x1", "x2"]]

    @check("data.waits", say("Waits"))
    def waits(study):
        warnings.simplefilter("ignore", FutureWarning)
        validating.set()
        assert building.wait(60)
        yield lead(say("Done."))

    def progress(*_):
        building.set()
        assert validated.wait(60)
        seen.append(blas_threads())

    validator.build(recipe, table)  # Imports may add filters of their own.
    run(loans(100), "data.samples")
    with ThreadPoolExecutor(2) as pool:
        before = blas_threads(), list(warnings.filters)
        first = pool.submit(run, loans(100), "data.waits", checks=[waits])
        assert validating.wait(60)
        second = pool.submit(validator.build, recipe, table, progress=progress)
        first.result()
        validated.set()
        second.result()
        assert (blas_threads(), warnings.filters) == before
    assert set().union(*seen) == {1}
