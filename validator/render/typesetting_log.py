"""Hears what WeasyPrint only logs: a chart that it could not draw, and a character that no font has."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from threading import get_ident

from validator.process import SharedSetting

_LOGGER = logging.getLogger("weasyprint")


class TypesettingLog(logging.Handler):
    """What went wrong in the typesetting that this thread does."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._thread = get_ident()
        self.has_failed_chart = False
        self.missing_characters: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        """Note one of WeasyPrint's messages."""
        if get_ident() != self._thread:
            return
        if str(record.msg).startswith(("Failed to render SVG", "Failed to load inline SVG")):
            self.has_failed_chart = True
        elif str(record.msg).startswith(".notdef") and isinstance(record.args, tuple):
            self.missing_characters.add(str(record.args[0]))


@contextmanager
def _unsilenced() -> Iterator[None]:
    """Let WeasyPrint's warnings through, since a host program often turns them off."""
    level, disabled = _LOGGER.level, _LOGGER.disabled
    _LOGGER.setLevel(min(_LOGGER.getEffectiveLevel(), logging.WARNING))
    _LOGGER.disabled = False
    yield
    _LOGGER.setLevel(level)
    _LOGGER.disabled = disabled


_UNSILENCED = SharedSetting(_unsilenced)


@contextmanager
def typesetting_log() -> Iterator[TypesettingLog]:
    """Listen to WeasyPrint during the block."""
    with _UNSILENCED:
        _LOGGER.addHandler(log := TypesettingLog())
        try:
            yield log
        finally:
            _LOGGER.removeHandler(log)
