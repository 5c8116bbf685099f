"""The executor that a Dask worker runs. It joins the run as a resume would, and writes nothing."""

import os
from contextlib import ExitStack
from pathlib import Path

from shiphold.errors import InputError, ShipholdError
from shiphold.gating.opening import secrets_of
from shiphold.gating.options import Options
from shiphold.gating.resume import differences_from, sides_again
from shiphold.records.privacy.secrets import Secrets
from shiphold.runner.cluster.executor import Executor
from shiphold.runner.cluster.messages import Answer, Open, Order
from shiphold.runner.exposure import changed_files
from shiphold.runner.rig import Rig
from shiphold.sandbox.loop import run_to_end
from shiphold.sandbox.orders import take_orders
from shiphold.wording import some

_EXIT_SECONDS = 15.0
_PROJECT = "SHIPHOLD_PROJECT"


def main() -> None:
    orders, send = take_orders(Order, _EXIT_SECONDS)
    if (first := next(orders, None)) is None or not isinstance(opening := first.work, Open):
        return
    with ExitStack() as exits:
        try:
            rig = _rig_for(opening, exits)
        except (ShipholdError, OSError) as error:
            send(Answer(first.id, Secrets().scrub_text(str(error))))
            return
        executor = Executor(rig, secrets_of(rig), opening.manifest.grading, send)
        send(Answer(first.id))
        run_to_end(lambda ended: executor.serve(orders, ended))
    if executor.closing:
        send(
            Answer(executor.closing.id, changed=changed_files(rig.suite.folder, opening.eval_files))
        )


def _rig_for(opening: Open, exits: ExitStack) -> Rig:
    project, suite = Path(os.environ.get(_PROJECT) or opening.project), Path(opening.suite)
    if not (project / suite).is_file():
        raise InputError(f"it has no {project / suite}. Set {_PROJECT} there to the project's copy")
    os.chdir(project)
    if changed := changed_files(suite.parent, opening.eval_files):
        raise InputError(f"its suite is not the driver's: {some(changed)}")
    sides = sides_again(suite, opening.manifest, Options(concurrency=opening.concurrency), exits)
    if found := differences_from(opening.manifest, sides):
        raise InputError(f"its project is not the driver's: {'; '.join(found)}")
    return sides.rig


if __name__ == "__main__":
    main()
