"""What members of an office do that the page then shows."""


def ask_to_run(office, name, command):
    """A call that auto mode has denied, which is a request that holds no hook. Returns its id."""
    office.hook(name, "PermissionDenied", tool_name="Bash", tool_input={"command": command})
    return max(office.org.state.requests)


def ask(office, name, question):
    office.nest("escalate", "--reason", question, by=name)
    office.stop(name)
    return max(office.org.state.requests)


def mail_of(office, name):
    return "\n".join(message["text"] for message in office.json("inbox", "--peek", by=name)["messages"])
