"""What a replay of the log knows.

Records keep their defaults on the class, and a snapshot holds only what differs from them, which keeps it
small. So a field that holds a list or a dict is replaced, never changed in place.
"""

from __future__ import annotations

import json

from nest.org import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

Event = dict[str, "Any"]

HUMAN = "human"
NEST = "nest"  # the sender of what nest itself has to say
EXECUTIVE = "executive"
REFINERY = "refinery"


def event(kind: str, member: str = "", /, **fields: Any) -> Event:
    """An event about a member. The log adds the format version and the time."""
    return {"type": kind, "member": member, **fields}


class Member(Record):
    name = ""
    supervisor = HUMAN
    role = ""
    since = 0.0
    attended = False
    backend = "claude"
    mode = "bg"
    model = ""
    read_only = False
    plan = ""  # for --plan-first: needed, then approved
    task = 0

    cwd = ""
    isolated = False  # it gets a worktree of its own
    branch = ""  # set while it has a worktree of its own
    base = ""  # the commit that its unmerged work starts from
    saved = ""  # the ref that holds work it never landed
    forsaken = False  # its worktree holds a canceled task's changes
    touched = False  # may have changed files since it last submitted
    claims: Sequence[Sequence[str]] = ()  # pattern, checkout, "explicit" or "edit"
    warned: Sequence[str] = ()  # warnings that it has had, so each comes once
    hands: Mapping[str, str] = {}  # name -> handle

    session = ""
    ticket = ""
    job = ""  # the harness's own name for a background session
    pid = 0
    birth = ""  # tells this process from a later one with its pid
    gone = False
    transcript = ""
    predecessors: Sequence[Sequence[str]] = ()  # backend and transcript of each earlier session
    handover = ""  # why its next session is a fresh one
    clean = False  # that session also gets a new worktree
    permission = ""  # the permission mode that its hooks last saw

    phase = "queued"  # queued, starting, busy, idle or retired
    spawned = False
    typed = False  # a person began this turn
    seen = 0.0
    action = ""
    until = 0.0  # when the tool call in flight times out
    began = 0.0  # when the batch of tool calls in flight did
    calls: Sequence[int] = ()  # fingerprints of its latest calls and their results
    first = ""  # what it said before a Stop hook made it go on; kept until a turn ends whole
    reminded = False
    last = 0  # fingerprint of its last report
    report = 0  # where that report is in the log
    status = ""  # what it said of its work: done, blocked or failed
    summary = ""
    said = 0  # the mail that holds the status it gave this turn
    waiting = ""  # what it ended its turn to wait for: team or background
    interrupted = False
    retiring = 0  # the mail that asks it to
    cleared = False  # retired, and its process and worktree are gone
    merges = 0

    fault = ""  # crash, hung, error, context, limited, account or loop
    evidence = ""
    stuck = False  # nest will not retry by itself
    retries = 0  # of a rate limit, in a row
    nudges = 0

    talk: Mapping[str, int] = {}  # mail sent to each member since it last did any work
    known: Mapping[str, str] = {}  # the state of each subordinate as it was last told
    mailed: Sequence[Any] = ("", 0.0)  # who last sent it waking mail, and when
    calm = 0.0  # a burst of mail is held until then
    chats = 0  # woken turns in a row with no tool call
    told = 0  # the last of the human's mail that its terminal has shown

    budget = 0.0
    spent = 0.0
    exempt = 0.0  # spent in turns that its person typed
    departed = 0.0  # charged to subordinates who have retired
    exhausted = False
    models: Mapping[str, Sequence[float]] = {}  # model -> dollars, tokens
    context = 0  # tokens in its last request
    dearest = 0.0  # its dearest request so far
    cursors: Mapping[str, Sequence[Any]] = {}  # how far each transcript has been counted
    earlier = 0.0  # spent in earlier sessions
    metered = 0.0  # this session, from its transcripts
    official = 0.0  # this session, by the harness's own count
    unlisted = 0.0  # the part of that which no transcript shows, such as compaction
    before = 0.0  # the part of that from before it joined; negative until measured


class Mail(Record):
    id = 0
    sender = NEST
    to = HUMAN
    holder = HUMAN  # differs from `to` once it has climbed
    kind = "message"
    about = ""
    offset = 0  # the text stays in the log
    attached = 0
    since = 0.0
    wake = False
    hold = 0.0  # the sender's turn may add to it until then
    shown = False  # given to a turn that has not ended


class Request(Record):
    """Mail that stays open until someone answers it."""

    id = 0
    member = ""
    topic = "question"  # question, permission, plan, graph or dispute
    holder = HUMAN
    line = ""
    offset = 0
    since = 0.0
    passers: Sequence[str] = ()  # who chose to pass a question up
    waiting = False  # a hook holds the member's tool call for it
    call = 0  # fingerprint of that call
    rival = ""  # in a dispute: who holds the claim
    path = ""
    exchanges = 0


class Task(Record):
    id = 0
    title = ""
    offset = 0
    author = HUMAN
    state = "open"  # open, in_progress, done, finalized, escalated or canceled
    owner = ""
    after: Sequence[int] = ()
    parent = 0
    priority = 2
    planned = False  # the steward hires for it
    attempts = 0
    gated = 0  # gate failures
    report = 0
    commit = ""
    base = ""
    submitted = ""  # the owner's own commit, where the refinery has made another
    landing: Sequence[str] = ()  # the target's tip, and the tested commit that follows it
    via = 0  # the task of the manager on whose branch it lands
    trouble = ""  # why it needs the refinery, or why it was escalated
    refiner = ""
    refined = False
    result = ""
    ended = 0.0  # when it was last finalized, canceled, escalated or reopened
    cost = 0.0  # what its owner had spent by then


class State:
    def __init__(self) -> None:
        self.position = 0
        self.offset = 0
        self.marks: list[int] = []  # byte offsets at every STRIDE positions
        self.damaged = 0
        self.time = 0.0
        self.objective = 0  # where the org's founding is in the log
        self.founded = 0.0
        self.root = ""
        self.branch = ""  # the user's, which follows what lands
        self.behind = False
        self.closed = False
        self.halted = ""
        self.tripped = False  # too many sessions failed: nothing is retried or started
        self.failures: dict[str, float] = {}  # session -> when
        self.boot = ""
        self.windows: dict[str, list[float]] = {}  # subscription window -> percent used, reset time
        self.spent = 0.0  # by every member there has been
        self.departed = 0.0  # charged to the human's own subordinates who have retired
        self.plan = ""  # checking, red, running or starved
        self.planner = HUMAN
        self.urgent = 0  # the last mail that needs the human
        self.notified = 0
        self.standup = 0
        self.shelved = 0  # the length of `older`, known without unpacking it
        self.notes: list[int] = []
        self.sessions: dict[str, str] = {}  # every session that ever was a member's
        self.tickets: dict[str, str] = {}  # unused ones
        self.strays: dict[str, str] = {}  # background sessions to stop: job -> backend
        self.members: dict[str, Member] = {}
        self.retired: dict[str, Member] = {}
        self.mail: dict[int, Mail] = {}
        self.older: dict[int, Mail] = {}  # plain mail that the human has left unread for long
        self.requests: dict[int, Request] = {}
        self.tasks: dict[int, Task] = {}
        self.packed: dict[str, memoryview] = {}

    def find(self, name: str) -> Member | None:
        return self.members.get(name) or self.retired.get(name)

    def __getattr__(self, name: str) -> Any:
        """A table that a snapshot holds is unpacked at its first use."""
        if name not in self.packed:
            raise AttributeError(name)
        kind, key = TABLES[name]
        table = vars(self)[name] = {}
        for row in json.loads(bytes(self.packed.pop(name))):
            record = kind.__new__(kind)
            record.__dict__ = row
            table[getattr(record, key)] = record
        return table

    def dump(self) -> bytes:
        """A line of JSON for the plain fields, and one for each table."""
        fields = {name: value for name, value in vars(self).items() if name not in (*TABLES, "packed")}
        tables = (self.packed.get(name) or _pack(list(map(_unusual, vars(self)[name].values()))) for name in TABLES)
        return b"\n".join([_pack(fields), *tables, b""])

    @classmethod
    def load(cls, data: bytes) -> State:
        """The tables stay where they are in `data`: a copy of the long ones would cost every hook."""
        state, end = cls.__new__(cls), data.index(b"\n")
        vars(state).update(json.loads(data[:end]), packed={})
        for name in TABLES:
            start, end = end + 1, data.index(b"\n", end + 1)
            state.packed[name] = memoryview(data)[start:end]
        return state


def _unusual(record: Record) -> dict[str, object]:
    """The fields that differ from their defaults, all empty values being alike."""
    usual = vars(type(record))
    return {key: value for key, value in sorted(vars(record).items()) if (value or None) != (usual[key] or None)}


def _pack(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


TABLES: dict[str, tuple[type[Record], str]] = {
    "members": (Member, "name"),
    "retired": (Member, "name"),
    "mail": (Mail, "id"),
    "older": (Mail, "id"),
    "requests": (Request, "id"),
    "tasks": (Task, "id"),
}
