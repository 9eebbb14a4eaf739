"""The record of how a model was built."""

from validator.checks.development.record import record
from validator.declaration import Chapter
from validator.results import say

# Only a model that was built here has a record.
CHAPTER = Chapter("development", say("Development record"), [record], optional=True)
