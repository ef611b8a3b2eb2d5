"""Claims and notes, as real sessions meet them."""

import json

from nest.rehearsal.demo_story import nest, write
from nest.rehearsal.script import bash, together, tool

CELL = {"cell_type": "code", "id": "one", "source": "1", "metadata": {}, "outputs": [], "execution_count": None}


def test_each_way_of_changing_a_claimed_file_is_denied_or_reported(home):
    (home.repo / "a.ipynb").write_text(
        json.dumps({"cells": [CELL], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
    )
    home.git("add", ".")
    home.git("commit", "--message", "Add a notebook")
    home.nest("init", "--objective", "Share the files")
    claim = nest("claim", "*.md", "a.ipynb")
    home.api.script(
        "ann", together(claim, write("shared.txt", "a"), nest("note", "shared.txt is sorted")), then="Mine."
    )
    home.nest("hire", "--name", "ann", "--task", "Keep the docs")
    home.sent("ann", "Noted.")
    home.api.script(
        "bob",
        together(tool("Read", file_path="README.md"), tool("Read", file_path="a.ipynb")),
        together(
            tool("Edit", file_path="README.md", old_string="scratch", new_string="fine"),
            write("./NEW.md", "b"),
            tool("NotebookEdit", notebook_path="a.ipynb", cell_id="one", new_source="2"),
        ),
        write("shared.txt", "b"),
        bash("rm README.md"),
    )

    home.nest("hire", "--name", "bob", "--task", "Extend shared.txt")

    denied = home.sent("bob", "is claimed by ann")
    assert ["is claimed by ann" in result for result in denied.results] == [True, True, True]
    assert "shared.txt is sorted" in denied.text
    home.sent("bob", "your change to shared.txt conflicts with ann's")
    for name in ("ann", "bob"):
        home.sent(name, "A shell command of bob's changed README.md")
