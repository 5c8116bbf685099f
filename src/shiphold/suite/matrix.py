"""Agents × models × providers, expanded into the variants that are a matrix's cells."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shiphold import values
from shiphold.formats.documents import Document, reopened
from shiphold.formats.tree import Steps
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.agent import AgentSpec, Endpoint
from shiphold.suite.schema.matrix import Matrix, MatrixAgent, MatrixProvider
from shiphold.suite.schema.suite_file import Variant

MAX_CELLS = 100

_NO_MATRIX = (
    "the suite has no `matrix:` to expand. Add one, such as "
    "`matrix: {models: [small-1, small-2]}`, or leave out --matrix"
)
_NO_AGENT = "has no agent. Give each of `matrix.agents` an `agent`, or give the suite one"
# An axis that is not given has one entry, whose empty name stays out of the cells' names.
_SUITE_AGENT = MatrixAgent("")
_NO_PROVIDER = MatrixProvider("")


class _Row(Struct, frozen=True):
    """An agent with one of its models."""

    entry: MatrixAgent
    agent: AgentSpec
    model: str | None
    steps: Steps

    @property
    def asked_for(self) -> str | None:
        return self.model or self.agent.model_apart()[1]

    @property
    def name_parts(self) -> tuple[str | None, str | None]:
        if not (agent := self.agent).harness:
            return self.entry.name, self.model
        return self.entry.name or f"{agent.harness}@{agent.version}", self.asked_for


def expand_matrix(suite: Suite) -> Suite:
    """The suite with the cells of its matrix in place of its variants."""
    cells, baseline = read_cells(reopened(suite.path), suite.settings.matrix)
    return replace(suite, variants=cells, baseline=baseline)


def with_agent(matrix: Matrix, usual: AgentSpec | None) -> Matrix:
    """The matrix with an axis of agents, and the suite's agent wherever it names none."""
    entries = matrix.agents or (_SUITE_AGENT,)
    return replace(matrix, agents=tuple(replace(e, agent=e.agent or usual) for e in entries))


def read_cells(document: Document, matrix: Matrix | None) -> tuple[tuple[Variant, ...], str]:
    """The cells of a loaded matrix, and the name of the baseline among them."""
    if matrix is None:
        raise document.refuse(_NO_MATRIX)
    rows = list(_rows(document, matrix))
    if (size := len(rows) * (len(matrix.providers) or 1)) > MAX_CELLS:
        message = f"the matrix has {size:,} cells, and the most is {MAX_CELLS}. Shorten an axis"
        raise document.refuse(message, "matrix")
    _refuse_idle_settings(document, matrix, rows)
    cells = _distinct_cells(document, matrix, rows)
    names = [cell.name for cell in cells]
    document.require_known("cell", matrix.baseline or (), names, "matrix", "baseline")
    return cells, matrix.baseline or names[0]


def _rows(document: Document, matrix: Matrix) -> Iterator[_Row]:
    for index, entry in enumerate(matrix.agents):
        steps: Steps = ("matrix", "agents", index) if entry.name != "" else ("matrix",)
        if not (agent := entry.agent):
            who = f"`{entry.name}`" if entry.name else "the matrix"
            raise document.refuse(f"{who} {_NO_AGENT}", *steps)
        if entry.name is None and not agent.harness:
            raise document.refuse("this agent of the matrix needs a `name`", *steps)
        for model in entry.models or matrix.models or (None,):
            yield _Row(entry, agent, model, steps)


def _refuse_idle_settings(document: Document, matrix: Matrix, rows: list[_Row]) -> None:
    """A setting that reaches no cell would let a provider pass that was never tried."""
    models = dict.fromkeys(row.asked_for for row in rows if row.asked_for)
    for index, provider in enumerate(matrix.providers):
        steps = ("matrix", "providers", index)
        document.require_known("cell with the model", provider.aliases, models, *steps, "aliases")
        if key := _idle_key(provider, [row.agent for row in rows]):
            message = f"no agent of the matrix has a `{key}` to replace. Pass it in `params`"
            raise document.refuse(message, *steps, key)
    if matrix.models and all(entry.models for entry in matrix.agents):
        message = "every agent lists its own models, so these would not be tried. Remove them"
        raise document.refuse(message, "matrix", "models")


def _idle_key(provider: MatrixProvider, agents: list[AgentSpec]) -> str | None:
    endpoints = [_endpoint(provider, agent) for agent in agents]
    given = (key for key in ("url", "wire", "api_key_env") if getattr(provider, key))
    return next((key for key in given if not any(hasattr(e, key) for e in endpoints)), None)


def _distinct_cells(document: Document, matrix: Matrix, rows: list[_Row]) -> tuple[Variant, ...]:
    cells: dict[str, Variant] = {}
    names: dict[str, str] = {}
    for row, provider in product(rows, matrix.providers or [_NO_PROVIDER]):
        cell = _cell(row, provider)
        if cell.name in cells:
            message = f"there are two cells named `{cell.name}`. Remove or rename the repeat"
            raise document.refuse(message, *row.steps)
        if (twin := names.setdefault(_identity(cell), cell.name)) != cell.name:
            raise document.refuse(
                f"the cells `{twin}` and `{cell.name}` have the same agent, model and params, so "
                "comparing them would show nothing. Make them differ, or remove one",
                *row.steps,
            )
        cells[cell.name] = cell
    return tuple(cells.values())


def _cell(row: _Row, provider: MatrixProvider) -> Variant:
    # A model's params go into the body of its request, where `provider` would be refused.
    can_be_told = not (row.agent.llm or row.agent.harness)
    told = {"provider": provider.name} if provider.name and can_be_told else {}
    return Variant(
        name="/".join(filter(None, (*row.name_parts, provider.name))),
        agent=_through(provider, row.agent),
        model=provider.aliases.get(row.asked_for or "", row.model),
        params=row.entry.params | told | provider.params,
    )


def _through(provider: MatrixProvider, agent: AgentSpec) -> AgentSpec:
    """The agent as it is reached through this provider."""
    if (endpoint := _endpoint(provider, agent)) is None:
        return agent
    changes: dict[str, Any] = {}
    if provider.url not in (None, endpoint.url):  # One provider's keys never go to another.
        changes |= {"url": provider.url, "api_key_env": None, "headers_env": {}}
    if provider.api_key_env:
        changes["api_key_env"] = provider.api_key_env
    if provider.wire and agent.llm:
        changes["wire"] = provider.wire
    key = "gateway" if agent.harness else agent.kind
    return replace(agent, **{key: replace(endpoint, **changes)})


def _endpoint(provider: MatrixProvider, agent: AgentSpec) -> Endpoint | None:
    """A harness may leave its gateway to the providers."""
    if agent.harness and provider.url and not agent.gateway:
        return Endpoint(url=provider.url)
    return agent.endpoint


def _identity(cell: Variant) -> str:
    """The same for cells that make the same calls, wherever each names its model."""
    assert cell.agent is not None
    agent, own_model = cell.agent.model_apart()
    return values.fingerprint((agent, cell.model or own_model, cell.params))
