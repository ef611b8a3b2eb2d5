"""approve, deny and replan."""

from __future__ import annotations

from nest.actions import approvals
from nest.cli.invocation import Invocation
from nest.cli.parsing import argument, command, flag, number

ID = argument("id", "the request, as status and the inbox show it", type=number, metavar="ID")


@command("approve", "nest approve 42", ID, flag("--always", "also add a rule that allows this call"))
def approve(call: Invocation) -> None:
    """Approve a permission request or a plan."""
    request = approvals.approve(call.org, call.caller, call.args.id, call.args.always)
    rule = call.org.charter["permissions.allow"][-1] if call.args.always else None
    said = f"Approved {request.id}, from {request.member}." + (f" Every hire now has the rule {rule}." if rule else "")
    call.show(said, id=request.id, approved=True, rule=rule)


@command("deny", "nest deny 42 --reason 'Use the fixture.'", ID, argument("--reason", "why", metavar="TEXT"))
def deny(call: Invocation) -> None:
    """Deny a permission request, or reject a plan with feedback."""
    reason = call.text(call.args.reason, "reason", required=False)
    request = approvals.deny(call.org, call.caller, call.args.id, reason)
    call.show(f"Denied {request.id}, from {request.member}.", id=request.id, approved=False)


@command("replan", "nest replan")
def replan(call: Invocation) -> None:
    """As a member hired with --plan-first, ask to change an approved plan."""
    supervisor = approvals.replan(call.org, call.caller)
    call.show(f"Change nothing more. End your turn with the new plan, for {supervisor} to approve.", to=supervisor)
