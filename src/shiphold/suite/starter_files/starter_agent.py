"""A simulated agent that routes a customer's message to a team. Replace it with your own."""

import shiphold

TEAMS = {"refund": "billing", "invoice": "billing", "password": "accounts", "parcel": "shipping"}


def route(message: str) -> dict[str, str]:
    """A case's `input` arrives as arguments, and what is returned is matched with its `expect`."""
    team = next((team for word, team in TEAMS.items() if word in message.lower()), None)
    if team is None and shiphold.current_trial().model != "careless":
        return {"team": "person", "reply": "A colleague will write to you."}
    return {"team": team or "billing", "reply": "We are looking into it."}
