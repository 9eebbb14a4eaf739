import tomllib
from itertools import chain
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]


def versions(lines, operator):
    """By package, the versions that follow this operator."""
    return {
        canonicalize_name(one.name): [Version(bound.version) for bound in one.specifier if bound.operator == operator]
        for one in map(Requirement, lines)
    }


def test_the_lowest_constraints_are_the_floors_of_all_that_a_user_can_install():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [needs for extra, needs in project["optional-dependencies"].items() if extra not in ("test", "lint")]
    lines = (ROOT / "constraints-lowest.txt").read_text(encoding="utf-8").splitlines()
    pinned = versions((line for line in lines if not line.startswith("#")), "==")
    assert pinned == versions(chain(project["dependencies"], *extras), ">=")
