"""That the page shows things as they are, in both browsers and at both widths."""

import pytest

from tests.dashboard.scripted import said
from tests.dashboard.tabs import DESKTOP, PHONE

both_widths = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
# Where a piece of an element's text is drawn.
PLACE = """((one, piece) => {
  const walker = document.createTreeWalker(one, NodeFilter.SHOW_TEXT);
  while (!walker.nextNode().data.includes(piece));
  const [range, at] = [new Range(), walker.currentNode.data.indexOf(piece)];
  range.setStart(walker.currentNode, at);
  range.setEnd(walker.currentNode, at + piece.length);
  return range.getBoundingClientRect().toJSON();
})(document.querySelector("%s"), "%s")"""


def is_whole(tab, selector):
    return all(tab.all(selector, "one.scrollWidth <= one.clientWidth + 1 && one.scrollHeight <= one.clientHeight + 1"))


@both_widths
def test_what_is_asked_is_shown_whole_and_exactly(org, served, open_tab, size):
    question = "I have read the schema and the two services that write to it. " * 4 + "Which one owns the table?"
    org.hire("api")
    org.ask("api", "api wants to run Bash: echo checking # dry run only\nrm -rf ../scratch-data", "permission")
    org.ask("api", "api wants to run Bash: cp אחת שתים; cat a\u202etxt.sh", "permission")
    org.ask("api", question)
    tab = open_tab(served(org).url, size)

    assert tab.all(".request .title span") == ["api wants to run Bash", "api wants to run Bash", "api asks"]
    assert tab.all(".asked .line")[:2] == ["echo checking # dry run only\n", "rm -rf ../scratch-data\n"]
    comment, removal = (tab.evaluate(PLACE % (".asked", piece)) for piece in ["only", "rm -rf"])
    assert removal["top"] >= comment["bottom"] - 1
    source, target = (tab.evaluate(PLACE % (".request:nth-child(2) .asked", word)) for word in ["אחת", "שתים"])
    assert source["right"] <= target["left"]
    assert tab.all("mark") == ["<U+202E>"] and tab.all(".asked")[2] == question
    assert tab.all(".request:first-child code") == ["nest approve 3", "nest deny 3 --reason 'WHY'"]
    assert is_whole(tab, "#needs ul, .asked, .asked *:not(bdi, mark)") and tab.overflows() == []
    tab.lacks("form")

    tab.push("#members", "api")
    tab.sees("dialog .asked", "Which one owns the table?")


@both_widths
def test_titles_can_be_read_and_open_work_is_on_top(org, served, open_tab, size):
    org.hire("api")
    for task in range(1, 10):
        org.add("added", task=task, title=f"Add a migration for the table of the customers' earlier addresses, {task}")
    org.add("added", task=10, title="Switch over", after=list(range(1, 10)))
    for task in range(1, 9):
        org.land(task)
    org.add("taken", "api", task=9)
    tab = open_tab(served(org).url, size)

    assert is_whole(tab, ".node, .node .own, .doing .own:not(small), #landed .own") and tab.overflows() == []
    tops = dict(tab.all(".linked > li", "[one.dataset.key, one.offsetTop]"))
    assert set(sorted(tops, key=tops.get)[:2]) == {"9", "10"}
    tab.sees(".node", "#10 · to do · waits for #9")
    tab.push("#tasks", "Switch over")
    tab.sees("dialog", "waits for #9")


@both_widths
def test_a_long_transcript_and_long_or_arabic_reports_are_usable(org, served, open_tab, size):
    org.hire("api")
    org.bind("api", *[said("assistant", f"entry {number}\n" + "more\n" * 30) for number in range(130)])
    org.report("api", "\n".join(map(str, range(200))), "progress")
    org.report("api", "أولا npm test ثانيا", "progress")
    tab = open_tab(served(org).url, size)

    first, second = (tab.evaluate(PLACE % ("#reports .text", word)) for word in ["أولا", "ثانيا"])
    assert first["left"] > second["left"]
    assert max(tab.all(".report", "one.offsetHeight")) < 250
    tab.push("#reports", "Show more")
    tab.sees("#reports .text", "198\n199")

    tab.push("#members", "api")
    tab.sees(".entry:first-child", "entry 129")
    assert tab.in_view(".entry")
    for button, newest in [("Earlier", 69), ("Earlier", 9), ("Later", 69), ("Later", 129)]:
        tab.evaluate("document.querySelector('dialog').scrollTo(0, 2000)")
        tab.push(".turns", button)
        tab.sees(".entry:first-child", f"entry {newest}\n")
        assert tab.in_view(".entry")
    tab.page.back()
    tab.lacks("dialog")
    tab.push("#members", "api")
    tab.page.press("Escape")
    tab.until("history.state === null")
    tab.sees("#members", "api")
