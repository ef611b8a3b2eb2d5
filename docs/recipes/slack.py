"""Posts standard input to Slack. The argument names a file that holds an incoming webhook's address."""

import html
import json
import sys
from pathlib import Path
from urllib.request import Request, urlopen

# Slack reads `<`, `>` and `&` as mentions and links, and cuts a message at 40,000 characters.
text = html.escape(sys.stdin.buffer.read().decode(), quote=False)
if len(text) > 39_000:
    text = text.partition("\n")[0] + "\nThis is too long to show whole here. See the dashboard or `nest status`."
message = {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
address = Path(sys.argv[1]).read_text("utf-8-sig").strip()
urlopen(Request(address, json.dumps(message).encode(), {"Content-Type": "application/json"}), timeout=20).close()
