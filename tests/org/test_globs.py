import itertools
import random
import re

import pytest

from nest.org.globs import covers, escape, overlap


@pytest.mark.parametrize(
    "pattern, inside, outside",
    [
        ("src", "src/a.py", "src2/a.py"),
        ("*.md", ".a.md", "docs/a.md"),
        ("**/*.md", "a.md", "a.mdx"),
        ("src/**", "src/a/b", "src"),
        ("a/**/b", "a/b/c", "a/xb"),
        ("*.js", "next.js/a.py", "a.py"),
        ("{src/a,b{1,2}}.py", "b2.py", "b.py"),
        ("[!a-c]?", "dx", "bx"),
        ("a[!x]b", "a-b", "a/b"),
        ("app/*/page.tsx", "app/[id]/page.tsx", "app/page.tsx"),
        ("{id}/[", "{id}/[", "id/["),
    ],
)
def test_what_a_pattern_covers(pattern, inside, outside):
    assert covers(pattern, inside) and overlap(pattern, escape(inside))
    assert not covers(pattern, outside)


@pytest.mark.parametrize("path", ["app/[id]/page.tsx", "a*b", "{a,b}", "[!]?", "**/x", "a\\b\n"])
def test_an_escaped_path_matches_itself_alone(path):
    assert covers(escape(path), path)
    assert not any(covers(escape(path), other) for other in ("app/i/page.tsx", "ab", "a", "x"))


@pytest.mark.parametrize(
    "a, b, expected",
    [
        ("src/a.py", "src/b.py", False),
        ("src/*.py", "src/a*", True),
        ("*.md", "*.py", False),
        ("**/*.md", "src/a.py", False),
        ("**/*.md", "**/*.{py,[ch]}", False),
        ("*/test.py", "README.md", False),
        ("**/*.md", "src", True),
        ("**/*.md", "src/*", True),
        ("**/*.yml", ".github", True),
        ("**/*.md", "docs/v1.2", True),
        ("conf.d", "conf.d/*.ini", True),
        (".", "*.py", True),
        ("{a,b}" * 40 + "x", "*a" * 20 + "*y", False),
    ],
)
def test_overlap(a, b, expected):
    assert overlap(a, b) == overlap(b, a) == expected


def test_against_brute_force():
    pieces = {"a": "a", "b": "b", "?": "[^/]", "[!a]": "[^a/]", "{a,b}": "[ab]", "*": "[^/]*"}
    words = ["".join(word) for size in (1, 2) for word in itertools.product("ab", repeat=size)]
    paths = ["/".join(path) for depth in range(1, 5) for path in itertools.product(words, repeat=depth)]
    chance = random.Random(5)
    covered = {}
    while len(covered) < 60:
        names = [chance.choices(list(pieces), k=chance.randint(1, 2)) for _ in range(chance.randint(1, 2))]
        pattern = "/".join("".join(name) for name in names)
        parts = ["".join(pieces[piece] for piece in name) + "/" for name in names]
        regex = "".join("([^/]+/)*" if part == "[^/]*[^/]*/" else part for part in parts[:-1]) + parts[-1]
        covered[pattern] = {path for path in paths if re.match(regex, path + "/")}
        for path in chance.sample(paths, 60):
            assert covers(pattern, path) == (path in covered[pattern]), (pattern, path)
    for a, b in itertools.combinations(covered, 2):
        assert overlap(a, b) == bool(covered[a] & covered[b]), (a, b)
