"""The wire format of OpenAI's Responses API as Codex speaks it, and Codex in a scratch home."""

from __future__ import annotations

import html
import json
import shutil
import sys
import uuid
from email.message import Message
from pathlib import Path
from typing import Any

from nest.errors import Refused
from nest.rehearsal.home import Home
from nest.rehearsal.install import npm_command
from nest.rehearsal.script import Reply, Request

Json = dict[str, Any]

CODEX_VERSION = "0.177.3"
CONFIG = """\
model_provider = "rehearsal"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.rehearsal]
name = "rehearsal"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
# Models call tools from JavaScript. This waits for a command, however long it runs, and prints its output.
SHELL = """\
// @exec: {{"yield_time_ms": 600000}}
let step = await tools.exec_command({arguments}), output = step.output;
while (step.session_id) output += (step = await tools.write_stdin({{session_id: step.session_id}})).output;
text(output.trimEnd());
"""


def pinned_codex() -> Path:
    return npm_command("@openai/codex", CODEX_VERSION, "codex")


def add_codex(home: Home, codex: Path) -> None:
    """Put `codex` on the home's PATH, talking to the same scripted API as its Claude Code."""
    node = shutil.which("node")
    if not node:
        raise Refused("Codex needs node on the PATH; install Node.js and try again")
    for name, program in {"codex": codex, "node": Path(node)}.items():
        (home.bin / name).symlink_to(program.resolve())
    (home.path / ".codex").mkdir()
    (home.path / ".codex" / "config.toml").write_text(CONFIG.format(url=home.api.url))
    home.env["OPENAI_API_KEY"] = "rehearsal-not-a-real-key"
    home.api.endpoints["/v1/responses"] = sys.modules[__name__]


def parse(headers: Message, body: Json) -> Request:
    items = body["input"]
    own = [item.get("role") == "assistant" or item["type"].endswith("_call") for item in items]
    fresh = items[max((i + 1 for i, said in enumerate(own) if said), default=0) :]
    purpose = json.loads(headers["x-codex-turn-metadata"])["request_kind"]
    return Request(
        model=body["model"],
        session=headers["session-id"],
        kind="turn" if purpose == "turn" else "side",
        text="\n".join(_text(item) for item, said in zip(items, own) if not said),
        new="\n".join(map(_text, fresh)),
        results=[_text(item) for item in fresh if "output" in item],
        body=body,
    )


def render(request: Request, reply: Reply) -> Json | list[Json]:
    """A JSON body, or a list of server-sent events."""
    if reply.error:
        return {"error": {"type": reply.error, "code": reply.error, "message": reply.text}}
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]}
    items = [*([said] if reply.text else []), *(_call(name, arguments) for name, arguments in reply.calls)]
    used, response = reply.usage, {"id": f"resp_{uuid.uuid4().hex}"}
    sent = used.input + used.cache_read + used.cache_write
    usage = {
        "input_tokens": sent,
        "input_tokens_details": {"cached_tokens": used.cache_read, "cache_write_tokens": used.cache_write},
        "output_tokens": used.output,
        "total_tokens": sent + used.output,
    }
    return [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _call(name: str, arguments: Json) -> Json:
    """Claude Code's Bash and Write become Codex's tools, so that one script serves both harnesses."""
    call = {"call_id": f"call_{uuid.uuid4().hex}"}
    if name == "Bash":
        options = {"cmd" if key == "command" else key: value for key, value in arguments.items()}
        source = SHELL.format(arguments=json.dumps(options))
    elif name == "Write":
        added = "".join(f"+{line}\n" for line in arguments["content"].splitlines())
        patch = f"*** Begin Patch\n*** Add File: {arguments['file_path']}\n{added}*** End Patch"
        source = f"text(await tools.apply_patch({json.dumps(patch)}))"
    elif name == "exec":
        source = arguments["source"]
    else:
        return {**call, "type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    return {**call, "type": "custom_tool_call", "name": "exec", "input": source}


def _text(item: Json) -> str:
    parts = item.get("output") or item.get("content") or ""
    text = parts if isinstance(parts, str) else "\n".join(part.get("text", "") for part in parts)
    if text.startswith("<hook_prompt"):
        return html.unescape(text)
    return text.partition("Output:\n\n")[2] if text.startswith("Script ") else text
