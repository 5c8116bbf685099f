"""What git has of an audit log. A hash chain cannot show that its own end was cut off."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import msgspec

from shiphold.records.audit import AUDIT, AuditLog
from shiphold.records.audit_entry import Entry
from shiphold.vcs.git import Repository

_PLAIN_PATCHES = ("--format=", "--unified=0", "--text", "--no-color", "--no-textconv")


def ever_committed(log: AuditLog, since: datetime | None = None) -> Iterator[Entry]:
    """Each entry that a commit of this branch added, whether or not the log still has it."""
    repository = Repository.around(log.folder.parent)
    if repository is None or repository.commit_of("HEAD") is None:
        return
    recent = [f"--since={since:%Y-%m-%d} 00:00:00 +1400"] if since else []
    file = f":(literal){log.folder.resolve() / AUDIT}"
    patches = repository.git("log", "--full-history", *_PLAIN_PATCHES, *recent, "--", file)
    for line in patches.split("\n"):
        if line.startswith("+{"):
            with suppress(msgspec.DecodeError, UnicodeError):  # a damaged line is for `verify`
                yield msgspec.json.decode(line[1:], type=Entry)
