from tests.dashboard.scripted import checkout


def headings(digest):
    return [line for line in digest.splitlines() if line.startswith("#")]


def test_the_first_standup_covers_the_org_s_whole_life(office):
    checkout(office.repo)
    digest = office.nest("standup")
    assert headings(digest) == ["# Standup: checkout", "## Needs you", "## Landed", "## Members", "## Other reports"]
    assert "(75m ago): 6 tasks landed and $8.66 was spent" in digest
    assert "- **#6 Verify webhooks** webhooks - Replayed and unsigned calls are refused." in digest
    assert digest.count("Replayed and unsigned") == 1
    assert "`nest msg receipts 'YOUR ANSWER'`" in digest


def test_the_next_one_has_only_what_is_new_and_what_still_needs_you(office):
    org = checkout(office.repo)
    office.nest("standup")
    org.spend("review", 0.25)
    org.land(8)
    org.write()
    data = office.json("standup")
    assert ([task["id"] for task in data["landed"]], data["spent_since_usd"], data["hired"]) == ([8], 0.25, [])
    assert len(data["needs"]) == 2
    assert "0 tasks landed and $0.00 was spent" in office.nest("standup")
    assert len(office.json("standup", "--all")["landed"]) == 7


def test_a_peek_or_a_hire_does_not_use_up_the_human_s_news(office):
    office.init(executive=True)
    office.hire("api")
    office.nest("standup", "--peek")
    office.nest("standup", by="api")
    assert office.json("standup", by="executive")["hired"] == ["executive", "api"]
    assert office.json("standup")["hired"] == []


def test_setbacks_and_notes_are_told_and_repeats_are_counted(office, org):
    org.hire("api")
    org.add("added", task=1, title="Parse")
    for _ in range(3):
        org.add("faulted", "api", kind="limited", text="429")
    org.add("moved", task=1, state="escalated", text="too hard")
    org.add("noted", "api", text="The port is 8400", task=0)
    org.write()
    digest = office.nest("standup")
    assert "- api stopped: 429 (3 times)\n- Task 1 (Parse) was escalated: too hard" in digest
    assert "## Notes\n\n- **api** The port is 8400" in digest


def test_a_report_is_never_markup(office, org):
    org.hire("api")
    org.report("api", "\n# Done\n![x](http://a.invalid) <b> `c` *d* _e_ snake_case @.env \x1b[2J", "progress")
    org.write()
    digest = office.nest("standup")
    assert r"# Done !\[x\](http://a.invalid) \<b\> \`c\` \*d\* \_e\_ snake_case @.env \\x1b\[2J" in digest
    assert "# Done" not in "".join(headings(digest))


def test_a_long_list_is_cut_and_says_so(office, org):
    for task in range(1, 101):
        org.add("added", task=task, title="A task")
        org.land(task)
    org.write()
    digest = office.nest("standup")
    assert "100 tasks landed" in digest and "**#100 A task**" in digest and "- and 40 more" in digest
