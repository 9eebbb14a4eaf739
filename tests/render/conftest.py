import logging

import pytest


@pytest.fixture(autouse=True)
def silent_libraries(caplog):
    """WeasyPrint reports bad CSS, a broken link or a refused fetch only in its log."""
    yield
    records = [record for stage in ("setup", "call") for record in caplog.get_records(stage)]
    assert [record.getMessage() for record in records if record.levelno >= logging.WARNING] == []
