def test_a_turns_last_message_is_filed_once(office):
    office.init()
    office.hire("ann")

    office.stop("ann", "Found it.")
    office.stop("ann", "Found it.")

    assert [(m["from"], m["text"]) for m in office.json("inbox")["messages"]] == [("ann", "Found it.")]
    assert office.json("inbox")["messages"] == []
