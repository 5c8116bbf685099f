"""What stands against any move of an alias, whatever the version."""

from collections.abc import Iterator

from shiphold.records.audit_entry import Moved, Objection
from shiphold.release.proposal import Proposal
from shiphold.wording import some


def alias_objections(proposal: Proposal) -> Iterator[Objection]:
    alias, incumbent = proposal.request.alias, proposal.incumbent
    if incumbent is None and not proposal.request.first:
        message = f"{alias} points to nothing, so there is nothing to compare with"
        yield Objection("unmeasured", "no_incumbent", message, "add --first, if that is meant")
    if incumbent is None and (sign := _sign_of_release(proposal)):
        message = f"{alias} seems to have been lost: {sign}"
        step = "put it back, or start anew with --first --force --reason TEXT"
        yield Objection("unmeasured", "alias_lost", message, step)
    if incumbent and proposal.request.first:
        message = f"this is not the first promotion: {alias} points to {incumbent.name}"
        yield Objection("unmeasured", "not_first", message, "leave out --first")
    anchor = proposal.pointer.entry if proposal.pointer else None
    if flaws := proposal.releases.log.verify([anchor] if anchor else []).flaws:
        message = f"the audit log cannot be trusted: {flaws[0].message}"
        step = f"pull or restore {proposal.releases.log.path} with git"
        yield Objection("unmeasured", "log_damaged", message, step)


def _sign_of_release(proposal: Proposal) -> str | None:
    """After a rename, or with another registry, `--first` would let any version through."""
    log, alias = proposal.releases.log, proposal.request.alias
    if moves := [e.detail for e in log if isinstance(e.detail, Moved) and e.detail.alias == alias]:
        return f"the audit log last moved it to {moves[-1].name}"
    place = log.folder.parent
    stems = {file.stem for file in place.iterdir() if file.is_file()}
    orphans = [str(each) for each in place.glob(f"*{log.folder.suffix}") if each.stem not in stems]
    if orphans and not proposal.releases.pointers():
        return f"{some(orphans)} has no suite. If this one was renamed, move it to {log.folder}"
    return None
