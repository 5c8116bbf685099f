"""The commands that put a result on a pull request."""

import os
from pathlib import Path

import click

from shiphold.cli.output import PATH, json_option
from shiphold.errors import InputError


@click.command()
@click.argument("runs", type=PATH, nargs=-1, metavar="[RUN]...")
@click.option(
    "--file", type=PATH, metavar="FILE", help="Post this Markdown as it is, in place of runs."
)
@click.option(
    "--key", metavar="NAME", default="gate", show_default=True, help="Each key has its own comment."
)
@click.option(
    "--pr", type=click.IntRange(min=1), metavar="N", help="The pull request.  [default: the job's]"
)
@click.option(
    "--repo",
    envvar="GITHUB_REPOSITORY",
    show_envvar=True,
    metavar="OWNER/NAME",
    help="Its repository.",
)
@click.option(
    "--api-url", envvar="GITHUB_API_URL", show_envvar=True, metavar="URL", help="The forge's API."
)
@click.option(
    "--token-env",
    default="GITHUB_TOKEN",
    show_default=True,
    metavar="NAME",
    help="The variable that holds the token.",
)
@click.option("--author", metavar="LOGIN", help="The token's owner, if it may not ask who it is.")
@json_option
def comment(
    runs: tuple[Path, ...],
    file: Path | None,
    key: str,
    pr: int | None,
    repo: str | None,
    api_url: str | None,
    token_env: str,
    author: str | None,
    as_json: bool,
) -> None:
    """Put the verdict on a GitHub or Gitea pull request.

    One comment is kept up to date, however often this runs.
    """
    from shiphold.values import show
    from shiphold.vcs.comment import KeptComment
    from shiphold.vcs.forge import Forge

    if not api_url:
        raise InputError("there is no API address. Give --api-url, or set GITHUB_API_URL")
    if not repo:
        raise InputError("there is no repository. Give --repo, or set GITHUB_REPOSITORY")
    kept = KeptComment(Forge(api_url, repo, token_env), pr or _pull_of_job(), key, author)
    posted = kept.show(_markdown(runs, file))
    click.echo(show(posted) if as_json else f"{posted.action.capitalize()} {posted.url}")


@click.command(hidden=True)
@click.argument("step", type=click.Choice(["prepare", "measure", "publish"]))
def action(step: str) -> None:
    """One step of action.yml."""
    from shiphold.vcs import action_steps
    from shiphold.vcs.action_job import Job

    if "RUNNER_TEMP" not in os.environ:
        raise InputError("this command is for the Action. Try: shiphold init --ci")
    getattr(action_steps, step)(Job.of_runner())


def _pull_of_job() -> int:
    from shiphold.vcs.event import read_event

    if pull := read_event().pull_request:
        return pull.number
    raise InputError("there is no pull request. Give --pr N, or run on a `pull_request` event")


def _markdown(runs: tuple[Path, ...], file: Path | None) -> str:
    if bool(runs) == bool(file):
        raise InputError("give either runs or --file FILE")
    if file is None:
        return _rendered(runs)
    if file.is_file() and (text := file.read_text("utf-8-sig", errors="replace")).strip():
        return text
    raise InputError("this file is missing or empty, so there is nothing to post", file)


def _rendered(runs: tuple[Path, ...]) -> str:
    from shiphold.api import report
    from shiphold.records.folder import folders_in
    from shiphold.render import markdown

    paths = (path for run in runs for path in [each.path for each in folders_in(run)] or [run])
    return markdown.render(*map(report, paths))
