"""Settings and text as people save them: the same result, or a message that names the cause."""

import pytest

TEXT = "Größe 漢字\n\nSecond line\n"


def save(office, data):
    (office.repo / ".nest").mkdir()
    (office.repo / ".nest" / "settings.json").write_bytes(data)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b'{"isolation": "auto", "isolation": "never"}', "the key 'isolation' twice"),
        (b'{"budget": {"total_usd": 5, "total_usd": 50}}', "the key 'total_usd' twice"),
        (b'{"budget": {"total_usd": 5}, "budget.total_usd": 50}', "'budget.total_usd' twice, nested and dotted"),
        (b'```json\n{"isolation": "auto"}\n```\n', "a code fence, on line 1"),
        (b'{\n"isolation": "auto",\n}', "a trailing comma"),
        (b'{\n// ours\n"isolation": "auto"}', "a comment, on line 2"),
        ("{\u201cisolation\u201d: 1}".encode(), "curly quotes"),
        (b'{"isolation": "auto}', "Unterminated string starting at column 15"),
        (b"", "it is empty"),
        ('{"merge.test": "größe"}'.encode("cp1252"), "not UTF-8"),
        ('{"merge.test": "npm\xa0test"}'.encode(), "merge.test has an invisible character, U+00A0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_settings_file_that_would_be_misread_is_refused(office, saved, cause):
    save(office, saved)

    [line] = office.nest("init", "--objective", "X", code=1).splitlines()

    assert "settings.json" in line and cause in line
    assert office.folders == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_read_the_same_as_windows_saves_them(office, encoding):
    save(office, '{\r\n"budget": {"total_usd": 5}\r\n}\r\n'.encode(encoding))
    assert office.json("init", "--objective", "X")["budget_usd"] == 5


def test_text_from_a_file_is_utf8_or_is_refused(office):
    office.init()
    for encoding in ("utf-16", "utf-16-le", "cp1252"):
        for text in (TEXT, "Plain") if encoding != "cp1252" else ("Größe",):
            assert "UTF-16" in office.nest("task", "add", "-", stdin=text.encode(encoding), code=1)

    office.nest("task", "add", "-", stdin=TEXT.replace("\n", "\r\n").encode("utf-8-sig"))

    task = office.json("task", "show", 1)
    assert (task["title"], task["text"]) == ("Größe 漢字", TEXT)
