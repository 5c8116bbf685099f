"""The commands that look at real traffic: `shiphold shadow` and `shiphold monitor`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from shiphold.cli.output import PATH
from shiphold.cli.sheets import Command, prints_sheet

_POSITIVE = click.IntRange(min=1)

_suite = click.argument("suite", type=PATH)
_exports = click.argument("exports", type=PATH, nargs=-1, metavar="[EXPORT]...")
_judges = click.option(
    "--judge",
    "judges",
    multiple=True,
    metavar="NAME",
    help="A judge of the suite, a file or a built-in.  [default: the suite's]",
)


def _sample(default: int, of: str) -> Callable[[Command], Command]:
    text = f"How many {of} to judge. 0 asks no judge."
    kind = click.IntRange(min=0)
    return click.option(
        "--sample", type=kind, default=default, show_default=True, metavar="N", help=text
    )


def _key_files(text: str) -> Callable[[Command], Command]:
    return click.option(
        "--key-file", "key_files", type=PATH, metavar="FILE", multiple=True, help=text
    )


@click.group()
def shadow() -> None:
    """Compare versions on real conversations, unseen by users."""


@shadow.command()
@_suite
@_exports
@click.option("--candidate", metavar="NAME", help="Which variant.  [default: the suite's other]")
@click.option(
    "--experiment",
    metavar="NAME",
    help="Call the comparison this.  [default: the candidate's name]",
)
@click.option("--sample", type=_POSITIVE, metavar="N", help="Replay only this many sessions.")
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    help="Write the pairs here.  [default: in the suite's private folder]",
)
@_key_files("Encrypt with the first key. Others open earlier rows.")
@prints_sheet("shadow:replay")
def replay(suite: Path, exports: tuple[Path, ...], **options: Any) -> object:
    """Send each recorded step to the baseline and the candidate.

    No tool is run. Without an EXPORT, the imported traces are read. Run it again to resume.
    """
    from shiphold.online.shadow.replay import replay

    return replay(suite, exports, announce=lambda text: click.echo(text, err=True), **options)


@shadow.command()
@click.argument("pairs", type=PATH, nargs=-1, required=True)
@click.option(
    "--suite", type=PATH, metavar="SUITE", help="For judges and the history.  [default: suite.yaml]"
)
@_key_files("Base64 of a 32-byte key. Give every key that the rows use.")
@_judges
@_sample(200, "pairs of each experiment")
@click.option("--save-cases", type=_POSITIVE, metavar="N", help="Draft cases from N bad steps.")
@click.option("--otlp", metavar="URL", help="Send each session's results to this collector.")
@click.option(
    "--otlp-token-file", type=PATH, metavar="FILE", help="The file that holds its bearer token."
)
@prints_sheet("shadow:grade", page=True)
def grade(
    pairs: tuple[Path, ...],
    suite: Path | None,
    key_files: tuple[Path, ...],
    judges: tuple[str, ...],
    sample: int,
    save_cases: int | None,
    otlp: str | None,
    otlp_token_file: Path | None,
) -> object:
    """Say whether the candidate is better, worse or indistinguishable.

    PAIRS are files that `shadow replay` or a gateway wrote. It exits 3 if an experiment is worse.
    """
    from shiphold.client.otlp import Collector
    from shiphold.formats.text import read_text
    from shiphold.online.judges import Judging
    from shiphold.online.shadow.grade import Saving, grade
    from shiphold.online.traffic import USUAL_SUITE
    from shiphold.render import production
    from shiphold.render.views import shadow as view

    if otlp_token_file and not otlp:
        raise click.UsageError("--otlp-token-file needs --otlp URL")
    token, saving = read_text(otlp_token_file) if otlp_token_file else None, None
    if save_cases:
        from shiphold.drafting.drafts import save_step

        saving = Saving(save_step, save_cases)
    result = grade(
        pairs,
        suite,
        key_files=key_files,
        judging=Judging(judges, sample),
        saving=saving,
        collector=None if otlp is None else Collector(otlp, token, timeout=30),
    )
    production.keep(suite or USUAL_SUITE, "shadow", view.grade(result))
    return result


@click.command()
@_suite
@_exports
@click.option(
    "--period",
    type=click.Choice(["hour", "day", "week"]),
    default="day",
    show_default=True,
    help="One point on a chart.",
)
@click.option("--since", type=click.DateTime(), metavar="TIME", help="Leave out earlier traces.")
@click.option(
    "--reference",
    type=click.IntRange(min=5),
    metavar="N",
    help="The first N periods give the limits.  [default: half of them, from 7 to 14]",
)
@click.option("--last", type=_POSITIVE, metavar="N", help="Watch only the last N periods.")
@_judges
@_sample(20, "traces of each period")
@prints_sheet("monitor:sheet", page=True)
def monitor(
    suite: Path, exports: tuple[Path, ...], judges: tuple[str, ...], sample: int, **window: Any
) -> object:
    """Put live traces on control charts, and exit 3 on an alarm.

    Without an EXPORT, the imported traces are read.
    """
    from shiphold.online.judges import Judging
    from shiphold.online.monitor.periods import Window
    from shiphold.online.monitor.report import monitor
    from shiphold.render import production
    from shiphold.render.views.monitor import sheet

    result = monitor(suite, exports, Window(**window), Judging(judges, sample))
    production.keep(suite, "monitor", sheet(result))
    return result
