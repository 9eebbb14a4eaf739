"""How a check declines to run."""

from validator.results import Message


class NotRunError(Exception):
    """Raised by a check that finds, once under way, that it has nothing to work on."""

    def __init__(self, reason: Message, key: str | None = None) -> None:
        super().__init__(reason.text)
        self.reason = reason
        self.key = key
