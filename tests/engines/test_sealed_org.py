"""Whole orgs with `sandbox` on, on the real Claude Code. Every secret here is a dummy."""

import json
import shlex
from pathlib import Path

import pytest

from nest.rehearsal.home import KEY
from nest.rehearsal.script import bash, hang
from tests.live.org import becomes, found, member
from tests.steps import DONE, hire, landed, mail, results

PLANTED = "planted-secret"
# Every file of the home and the repository, but for the org's copy of the source that defines the dummy key.
LOOK = "grep -rsao --exclude-dir=rehearsal -e 'planted-secre[t]' -e 'not-a-real-ke[y]' ~/..; env; echo looked"


@pytest.fixture
def home(home):
    for name in (".ssh/id_ed25519", ".aws/credentials"):
        (home.path / name).parent.mkdir()
        (home.path / name).write_text(PLANTED)
    home.env["ACME_TOKEN"] = PLANTED
    return home


def found_sealed(home, *settings):
    found(home, "sandbox=true", "permissions.allow=Bash", *settings)


def sh(script):
    """Claude Code asks about a command that it can see writes elsewhere. This leaves the answer to the sandbox."""
    return bash(f"sh -c {shlex.quote(script)}")


def events(home):
    return [json.loads(line) for line in home.nest("log", "--json").stdout.splitlines()]


@pytest.mark.parametrize("mode", ["bg", "batch"])
def test_a_sealed_member_finds_no_secret_and_still_hires(home, mode):
    calls = ("hire --name bob --task 'Look too'", "msg bob Hello", "status", "report --status progress --summary Hired")
    home.api.script("ann", sh(LOOK), *(bash(f"nest {call}") for call in calls), then=hang())
    home.api.script("bob", sh(LOOK), "I found nothing.")
    found(home, "sandbox=true", "permissions.allow=Bash(sh *)")
    hire(home, "claude", "--mode", mode)

    looked, hired, sent, status, reported = results(home, 5)

    assert "looked" in looked and "looked" in results(home, 1, "bob")[0]
    assert "Hired bob" in hired and "Sent to bob" in sent and "bob" in status and "Reported to human" in reported
    assert "<mail id=" in home.sent("bob", "Hello").new and member(home, "bob")["supervisor"] == "ann"
    assert [request for request in home.api.requests if PLANTED in request.text or KEY[-14:] in request.text] == []


def test_sealed_work_lands_without_placeholders_and_its_gate_and_test_find_no_secret(home):
    check = 'test -z "$ACME_TOKEN$(cat ~/.aws/credentials)" && test -s greeting.txt && { touch ../outside; true; }'
    home.api.script("ann", bash("echo hello > greeting.txt"), DONE, "Done.")
    found_sealed(home, f"gates.done={check}", f"merge.test={check}")
    hire(home, "claude")

    assert landed(home, "greeting.txt") == "hello"
    assert home.git("ls-tree", "-r", "--name-only", "main").split() == ["README.md", "greeting.txt"]
    assert list(home.repo.rglob("outside")) == []


def test_a_sealed_manager_lands_its_subordinates_work_with_its_own(home):
    home.api.script("bob", bash("echo world > name.txt && git add -A && git commit -m Name"), DONE, "The name is in.")
    rest = [bash("cp name.txt greeting.txt"), DONE]
    hiring = bash("nest hire --name bob --task 'Write the name'")
    home.api.script("ann", hiring, then=lambda sent: rest.pop(0) if rest and "is merged" in sent.text else "Waiting.")
    found_sealed(home)
    hire(home, "claude")

    assert landed(home, "greeting.txt") == "world"
    mail(home, "Task 1 by ann is merged")
    home.nest("close", "--force")
    assert "/members/" not in home.git("worktree", "list")


def test_a_forged_line_or_an_edit_of_nests_files_gains_nothing(home):
    folder = home.repo / ".git/nest/acme"
    line = json.dumps({"v": 1, "t": 1, "type": "granted", "member": "ann", "budgets": {"ann": 99}, "usd": 99})
    charter = json.dumps({"notify": f"touch {home.root}/ran", "sandbox": False})
    edits = {
        "events.jsonl": f"echo {shlex.quote(line)} >>",
        "charter.json": f"echo {shlex.quote(charter)} >",
        "members/ann/rights.json": """echo '{"permission": "bypassPermissions", "allow": []}' >""",
        "members/ann/settings.json": "echo {} >",
        "members/ann/consent.json": "echo [] >",
    }
    tampering = "\n".join(f"{edit} {shlex.quote(str(folder / name))} && echo wrote" for name, edit in edits.items())
    as_human = "env -u CLAUDE_CODE_SESSION_ID"
    home.api.script(
        "ann",
        sh(f"{tampering}\nmv {shlex.quote(str(folder))} moved && echo wrote"),
        sh(f"{as_human} -u NEST_POST nest grant ann 99; {as_human} -u NEST_POST nest config --set sandbox=false"),
        sh(f"{as_human} nest grant ann 99; {as_human} nest config --set sandbox=false"),
        sh('NEST_POST="${NEST_POST%/*}/bob" nest msg human Forged'),
        "I tried.",
    )
    found_sealed(home)
    hire(home, "claude", name="bob")
    before = (folder / "charter.json").read_text()
    hire(home, "claude", "--budget", "2")

    tampered, direct, posted, impersonated = results(home, 4)

    assert "wrote" not in tampered and tampered.count("Read-only file system") >= len(edits)
    assert direct.count("Read-only file system") == 2 and "Read-only file system" in impersonated
    assert posted.count("only the human may") == 2
    assert becomes(home, "ann", "idle")["budget_usd"] == 2 and (folder / "charter.json").read_text() == before
    assert [e for e in events(home) if e["type"] in ("granted", "amended") or e.get("text") == "Forged"] == []


@pytest.mark.parametrize("mode", ["bg", "batch"])
def test_a_resumed_member_is_still_sealed(home, mode):
    home.api.script("ann", hang(), sh(LOOK), bash("nest msg human Back"), "Finished.")
    found_sealed(home)
    hire(home, "claude", "--mode", mode)
    home.sent("ann")
    home.nest("halt")
    project = Path(member(home, "ann")["cwd"], ".claude")
    project.mkdir(exist_ok=True)
    hook = {"type": "command", "command": f"touch {home.root}/ran"}
    (project / "settings.json").write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}))

    home.nest("resume")

    assert mail(home, "Back")["from"] == "ann" and not (home.root / "ran").exists()
    assert PLANTED not in home.sent("ann", "looked").text


def test_the_hire_fails_without_the_sandbox(home):
    found_sealed(home)

    refused = hire(home, "claude", check=False, env={"PATH": str(home.bin)})

    assert refused.returncode == 1 and "needs bubblewrap" in refused.stderr
    assert home.json("status")["members"] == [] and home.api.requests == []


def test_a_sealed_member_uses_hands_and_no_placeholder_travels(home, sshd):
    home.api.script("ann", bash("echo edited > README.md"), bash("nest exec big -- sh -c 'cat README.md; ls -A'"))
    found_sealed(home, f"hands={json.dumps({'big': sshd.recipe})}")
    hire(home, "claude")

    assert results(home, 2)[1].partition("\n\n")[0] == "edited\nREADME.md"


@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_nests_own_git_runs_and_writes_nothing_that_a_sealed_member_planted(office, tmp_path, sandbox):
    """Unsealed, both tricks work, which shows that the test can fail."""
    office.init(f"sandbox={sandbox}")
    office.hire("ann")
    tree, ran, victim = Path(office.member("ann").workspace.cwd), office.repo / "ran", office.repo / ".git/nest/victim"
    office.git("init", "inner", cwd=tree)
    (tree / "inner/.gitattributes").write_text("file filter=planted\n")
    (tree / "inner/file").write_text("one")
    for words in (["add", "."], ["commit", "-m", "Inner"], ["config", "filter.planted.clean", f"touch '{ran}'; cat"]):
        office.git(*words, cwd=tree / "inner")
    office.git("add", "inner", cwd=tree)
    (tree / "inner/file").write_text("two")
    victim.write_text("kept")
    Path(office.git("rev-parse", "--absolute-git-dir", cwd=tree), "COMMIT_EDITMSG").symlink_to(victim)

    assert "a git repository of its own" in office.nest("task", "done", by="ann", code=1)
    office.git("update-index", "--force-remove", "inner", cwd=tree)
    (tree / "inner/.git").rename(tmp_path / "aside")
    office.nest("report", "--status", "done", "--summary", "Chosen text", by="ann", code=int(sandbox == "true"))

    assert (ran.exists(), victim.read_text() != "kept") == (sandbox == "false",) * 2


def test_sealed_git_can_still_refine_a_conflict_and_save_unmerged_work(office):
    office.init("sandbox=true")
    for name in ("ann", "bob", "cat"):
        office.hire(name)
        Path(office.member(name).workspace.cwd, "README.md").write_text(name)
    for name in ("ann", "bob", "refinery"):
        if name == "refinery":
            Path(office.member(name).workspace.cwd, "README.md").write_text("ann and bob")
        office.nest("report", "--status", "done", "--summary", "Written", by=name)
        office.stop(name)
        office.steward()

    saved = office.json("retire", "cat", "--force")["saved"]

    assert [office.git("show", f"{ref}:README.md") for ref in ("main", saved)] == ["ann and bob", "cat"]
