import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def pins(name):
    lines = (ROOT / name).read_text().splitlines()
    return [Requirement(line) for line in lines if not line.startswith("#")]


@pytest.mark.parametrize(
    ("name", "extras"), [("requirements.txt", []), ("requirements-dev.txt", ["test", "dev"])]
)
def test_the_pins_meet_every_range_in_pyproject(name, extras):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ranges = project["dependencies"] + [
        r for extra in extras for r in project["optional-dependencies"][extra]
    ]
    for wanted in map(Requirement, ranges):
        if wanted.name != project["name"]:
            versions = [
                str(pin.specifier).removeprefix("==") for pin in pins(name) if pin.name == wanted.name
            ]
            assert versions, f"{wanted} is not in {name}: run `make requirements`"
            assert all(version in wanted.specifier for version in versions), (
                f"{wanted}: run `make requirements`"
            )


def test_the_tests_run_on_the_versions_that_users_get():
    users, developers = (
        {(p.name, p.specifier) for p in pins(f"requirements{end}.txt")} for end in ("", "-dev")
    )
    assert users <= developers


def test_every_range_admits_what_colab_has():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ranges = project["dependencies"] + project["optional-dependencies"]["gymnasium"]
    colab = {canonicalize_name(pin.name): str(pin.specifier)[2:] for pin in pins("tests/colab-pins.txt")}
    shared = [wanted for wanted in map(Requirement, ranges) if wanted.name in colab]
    assert {"ipykernel", "jupyter-server", "pygments"} <= {wanted.name for wanted in shared}
    assert [str(wanted) for wanted in shared if colab[wanted.name] not in wanted.specifier] == []
