"""Signs the list, and starts a stint when what it says takes effect."""

from datetime import datetime

from msgspec.structs import replace

from shiphold import values
from shiphold.client.listing import BUCKETS, Listing, digest
from shiphold.online.rollout.control.signer import Signer
from shiphold.online.rollout.control.state import Home, State, Stint
from shiphold.online.rollout.control.switch import Switch
from shiphold.online.rollout.plan import Exposure, Rollout
from shiphold.online.rollout.schema import duration
from shiphold.records.ledger import write_whole


def in_force(home: Home, state: State) -> Rollout | None:
    """The merged rollout, if it may expose anyone."""
    if not state.merged or state.merged.problem or not Switch(home).is_on:
        return None
    rollout = home.rollout(state.merged)
    return rollout if rollout and rollout.settings.status in ("running", "complete") else None


def current_stint(home: Home, state: State) -> Stint | None:
    return state.stint if state.stint and state.stint.terms == _terms(home, state) else None


def exposure_of(rollout: Rollout | None) -> Exposure:
    if rollout is None:
        return Exposure()
    is_complete = rollout.settings.status == "complete"
    return Exposure(percent=100) if is_complete else rollout.exposure(rollout.step)


def publish(home: Home, signer: Signer, now: datetime) -> None:
    with home.locked():
        state = home.state
        rollout = in_force(home, state)
        stint = _next_stint(home, state, rollout, now) if rollout else None
        expires = now + duration(home.control.lifetime)
        # From the clock, so that it still rises if the state is lost.
        serial = max(state.serial + 2, int(now.timestamp() * 1000))
        dark = Listing(home.local.name, serial, int(now.timestamp()), int(expires.timestamp()))
        write_whole(home.dark_list, signer.sign(dark._replace(serial=serial + 1)))
        write_whole(home.list, signer.sign(_lit(dark, rollout, state) if rollout else dark))
        home.update(stint=stint, serial=serial, expires=expires)


def _lit(dark: Listing, rollout: Rollout, state: State) -> Listing:
    exposure, salt = exposure_of(rollout), _salt(rollout)
    return dark._replace(
        live=True,
        candidate=state.stamp,
        salt=salt,
        named=frozenset(digest(salt, user).hex() for user in exposure.users),
        buckets=round(exposure.percent / 100 * BUCKETS),
    )


def _salt(rollout: Rollout) -> str:
    return rollout.settings.salt or rollout.name


def _terms(home: Home, state: State) -> str | None:
    """Whatever changes who is compared, or by which test. A lift changes the count of flips."""
    if not (state.merged and (rollout := in_force(home, state))):
        return None
    settings, step = rollout.settings, rollout.step
    candidate = (settings.candidate, state.merged.scorecard)
    split = (_salt(rollout), exposure_of(rollout).percent)
    test = (step.name, step.kind, rollout.metrics)
    return values.fingerprint((candidate, split, test, Switch(home).flips))


def _next_stint(home: Home, state: State, rollout: Rollout, now: datetime) -> Stint:
    gap = state.gap(now)
    if stint := current_stint(home, state):
        return replace(stint, lapsed=stint.lapsed + gap)
    # Clients that still hold the list before this one would report the old split.
    began = now + duration(home.control.settle) if state.stint and not gap else now
    share, status = f"{exposure_of(rollout).percent:g}", rollout.settings.status
    facts = {"step": rollout.step.name, "status": status, "percent": share}
    home.audit.append(home.event("step", None, began.isoformat(), **facts))
    return Stint(terms=_terms(home, state) or "", began=began)
