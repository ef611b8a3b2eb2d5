def mail(home, text):
    """Wait for mail to the human that holds `text`, and return the latest. It stays unread."""

    def matching():
        return [each for each in home.json("inbox", "--peek")["messages"] if text in each["text"]]

    return home.until(matching, f"mail with {text!r}")[-1]
