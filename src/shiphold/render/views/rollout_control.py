"""A tick, a kill, a new key, and the text of a rollout's pull request."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from shiphold.online.rollout.control.proposals import Proposal
from shiphold.online.rollout.control.standing import Standing
from shiphold.online.rollout.control.switch import Kill, Switched
from shiphold.render import inert
from shiphold.render.sheet import Block, Grid, Panel, Sheet, Statement
from shiphold.render.views.rollout import findings, who

if TYPE_CHECKING:
    from shiphold.online.rollout.control.signer import NewKey

_TIME = "%Y-%m-%d %H:%M:%S %Z"
_LIFT = "shiphold rollout lift ROLLOUT --reason TEXT"


def key(result: "NewKey") -> Sheet:
    lines = [
        Statement("The file holds the private key. Keep it out of git."),
        Statement(f"The public key, for the client: {result.public_key}"),
    ]
    return Sheet(result.file, "Ed25519", [Panel(None, lines)])


def switched(result: Switched) -> Sheet:
    if result.kill:
        sent = Statement(f"Clients serve the baseline once they have polled {result.list}.")
        return Sheet(result.rollout, "", [Panel(None, [_killed(result.kill), sent])])
    lifted = Statement("the next tick starts the merged step, with no evidence", "LIFTED", "good")
    return Sheet(result.rollout, "", [Panel(None, [lifted])])


def standing(result: Standing) -> Sheet:
    facts = f"{result.status}, step {result.step}" if result.status else "not read from the forge"
    since = f" since {result.began:{_TIME}}" if result.began else ""
    panels = [Panel(None, [*_state(result)])]
    if result.analysis:
        panels.append(Panel(None, findings(result.analysis)))
    return Sheet(result.rollout, facts + since, [*panels, Panel(None, [*_doings(result)])])


def _state(result: Standing) -> Iterator[Statement]:
    if result.kill:
        yield _killed(result.kill)
    if result.problem:
        yield Statement(result.problem, "HOLD", "open")
    yield Statement(f"The candidate is served to {who(result.named_users, result.percent)}.")


def _doings(result: Standing) -> Iterator[Statement]:
    if pull := result.pull:
        yield Statement(f"The pull request {pull.html_url} is {pull.state}.")
    if result.expires:
        yield Statement(f"The list {result.list_file} is valid until {result.expires:{_TIME}}.")
    if result.lapsed:
        gap = f"Clients had no valid list for {result.lapsed:,.0f} s of this step."
        yield Statement(f"{gap} Tick more often, or raise `control.lifetime`.")
    if result.candidate:
        yield Statement(f"Only a client that names the candidate {result.candidate} serves it.")
    yield Statement(f"Public key: {result.public_key}")
    yield from (Statement(failure, "FAILED", "bad") for failure in result.failures)


def _killed(kill: Kill) -> Statement:
    return Statement(f"by {kill.by} at {kill.at:{_TIME}}: {kill.reason}", "KILLED", "bad", _LIFT)


def pull_request(proposal: Proposal) -> str:
    """As Markdown."""
    return "\n\n".join(map(_markdown, _case_for(proposal))) + "\n"


def _case_for(proposal: Proposal) -> Iterator[Block]:
    gets = who(len(proposal.exposure.users), proposal.exposure.percent)
    setting = inert.code(": ".join(proposal.setting))
    yield Statement(f"Merging this sets {setting}, and the candidate is then served to {gets}.")
    if proposal.kill:
        yield _killed(proposal.kill)
        yield Statement("Clients are on the baseline already. Closing this does not lift the kill.")
    if analysis := proposal.analysis:
        span = f"`{analysis.began:{_TIME}}` to `{analysis.at:{_TIME}}`"
        yield Statement(f"The step {inert.code(analysis.step)} was measured from {span}.")
        yield from findings(analysis)
    yield Statement("shiphold does not merge this. If you close it, it is not opened again.")


def _markdown(block: Block) -> str:
    if isinstance(block, Grid):
        return "\n".join([*inert.table(block.rows, 120), "", inert.text(block.caption or "")])
    if isinstance(block, Statement):
        return f"**{block.word}** " * bool(block.word) + inert.sentence(block.text)
    return ""
