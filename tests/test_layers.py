import ast
from pathlib import Path

import pytest

from nest.store import place

# Imports point down this list, never up.
LAYERS = "__main__ cli rehearsal steward session views actions harness workspace store org errors __init__".split()
SOURCES = sorted(Path(place.PACKAGE).rglob("*.py"))


def layer(path):
    return path.relative_to(place.PACKAGE).parts[0].removesuffix(".py")


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes(), feature_version=(3, 9))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("name", LAYERS)
def test_imports_point_down(name):
    above = [f"nest.{other}." for other in LAYERS[: LAYERS.index(name)]]
    found = [(path.name, each) for path in SOURCES if layer(path) == name for each in imports(path)]
    assert [row for row in found if f"{row[1]}.".startswith(tuple(above))] == []


def test_every_module_is_in_a_layer():
    assert {layer(path) for path in SOURCES} == set(LAYERS)


def test_the_rules_have_no_clock_and_no_io():
    used = {each.split(".")[0] for path in SOURCES if layer(path) == "org" for each in imports(path)}
    assert used <= {"__future__", "collections", "json", "nest", "re", "typing", "zlib"}
