"""Bad input, gathered so that the user hears of every problem at once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """The spec, policy or data cannot be used. Each problem names its place and the fix."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n- ".join([f"{len(self.problems)} problems with the input:", *self.problems])


def name_not_utf8(name: str) -> InputError:
    """The error for a path with bytes that are not UTF-8, which Arrow cannot open and no document can hold."""
    return InputError(f"{name!r:.300} has a name that is not valid UTF-8. Rename the file or folder.")


class InputWarning(UserWarning):
    """The work was done, but the user should know something about their files."""


class Problems:
    """The problems with the input that have been found so far, in order and without repeats."""

    def __init__(self) -> None:
        self._problems: dict[str, None] = {}

    def add(self, *problems: str) -> None:
        """Note problems, and carry on."""
        self._problems.update(dict.fromkeys(problems))

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Note an `InputError` raised in the block, and carry on after it."""
        try:
            yield
        except InputError as error:
            self.add(*error.problems)

    def raise_if_any(self) -> None:
        """Raise one `InputError` with every problem noted."""
        if self._problems:
            raise InputError(*self._problems)


@contextmanager
def rewording_problems(reword: Callable[[str], str]) -> Iterator[None]:
    """Pass each problem of an `InputError` from the block through `reword`."""
    try:
        yield
    except InputError as error:
        raise InputError(*map(reword, error.problems)) from None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The sentence " Did you mean 'x'?", or nothing when no known word is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
