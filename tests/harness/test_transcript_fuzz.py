"""Whatever a transcript holds, its readers raise nothing, and the ledger keeps its count."""

import json
import math
import random

import pytest

from nest import harness
from tests.costs import reply, row, write

CLAUDE_USAGE = {"input_tokens": 5, "output_tokens": 7, "cache_read_input_tokens": 9, "cache_creation_input_tokens": 4}
CLAUDE_USAGE["cache_creation"] = {"ephemeral_1h_input_tokens": 1}
BLOCKS = [
    {"type": "text", "text": "hello"},
    {"type": "tool_use", "name": "Bash", "input": {"command": "ls"}},
    {"type": "tool_result", "content": [{"type": "text", "text": "README.md"}]},
]
CODEX_USAGE = {"input_tokens": 9, "output_tokens": 7, "cached_input_tokens": 2, "cache_write_input_tokens": 1}
ITEMS = [
    {"type": "CommandExecution", "command": ["sh", "-c", "ls"], "aggregated_output": "README.md"},
    {"type": "FileChange", "changes": {"a": "b"}, "stdout": "done"},
    {"type": "McpToolCall", "tool": "look", "arguments": {}, "result": "seen"},
    {"type": "AgentMessage", "content": [{"text": "hello"}]},
]
SAMPLES = {
    "claude": [
        {"type": "assistant", "message": {"id": "m", "model": "sonnet", "content": BLOCKS, "usage": CLAUDE_USAGE}},
        {"type": "assistant", "isApiErrorMessage": True, "error": "rate_limit", "message": {"content": BLOCKS[:1]}},
        {"type": "user", "message": {"content": "hello"}},
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["mail"]}},
        {"type": "cost-state", "totalCostUSD": 0.5},
    ],
    "codex": [
        {"type": "token_usage_record", "payload": {"response_id": "r", "model": "gpt", "usage": CODEX_USAGE}},
        {"payload": {"type": "task_complete", "error": {"message": "rate_limit"}}},
        {"payload": {"type": "custom_tool_call_output", "output": [{"text": "Script failed"}]}},
        *({"payload": {"type": "item_completed", "item": item}} for item in ITEMS),
    ],
}
ODD = [None, True, -1, 0, 1.5, -1e300, 1e300, 10**400, math.nan, math.inf, "", "12", "nan", "\ud800\x1b", [], {}, [[]]]


def mutated(value, chance):
    if isinstance(value, (dict, list)) and value and chance.random() < 0.85:
        copy = value.copy()
        key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
        if chance.random() < 0.1:
            del copy[key]
        else:
            copy[key] = mutated(copy[key], chance)
        return copy
    return chance.choice(ODD)


def lines(backend, seed, count):
    chance = random.Random(seed)
    yield b'{"usage":"token_usage_record","a":' + b"[" * 100_000 + b"\n"
    for _ in range(count):
        entry = chance.choice(SAMPLES[backend])
        for _ in range(chance.choice([1, 1, 2, 3])):
            entry = mutated(entry, chance)
        data = json.dumps(entry).encode()
        if chance.random() < 0.2:
            at = chance.randrange(len(data))
            data = data[:at] + chance.randbytes(chance.randrange(3)) + data[at + chance.choice([0, 1, len(data)]) :]
        yield data + b"\n"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("backend", SAMPLES)
def test_each_reader_gives_its_own_shape_or_nothing(tmp_path, backend, seed):
    reader, path, understood = harness.get(backend), tmp_path / "transcript.jsonl", set()
    for line in lines(backend, seed, 2000):
        path.write_bytes(line)
        usage, steps, fault = reader.usage(line, "model"), reader.history(line), reader.last_fault(str(path))

        assert not usage or all(type(count) is int and count >= 0 for count in usage.tokens), line
        assert all(type(text) is str for pair in [*steps, fault or ()] for text in pair), line
        understood |= {name for name, found in {"usage": usage, "history": steps, "fault": fault}.items() if found}
    assert understood == {"usage", "history", "fault"}


@pytest.mark.parametrize("seed", range(3))
def test_damage_never_lowers_the_ledger_spoils_the_log_or_hides_a_later_request(office, seed):
    office.init("budget.total_usd=1000")
    office.hire("ann", "--budget", "1000")
    damage, before = list(lines("claude", seed, 2000)), 0
    for at in range(0, len(damage), 100):
        with open(office.member("ann").session.transcript, "ab") as transcript:
            transcript.writelines(damage[at : at + 100])
        write(office, "ann", reply(20))
        office.tool("ann", command=f"echo {at}")

        spent = row(office, "ann")["spent_usd"]
        assert before + 19.999 <= spent < before + 21
        before = spent
    assert office.org.state.damaged == 0
    assert "\x1b" not in office.nest("ledger") + office.nest("inspect", "ann", "--limit", "2000")
