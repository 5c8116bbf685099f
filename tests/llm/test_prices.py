import subprocess
import sys

import pytest
from multidict import CIMultiDict
from yarl import URL

from shiphold.llm.prices import Prices
from shiphold.llm.route import Route
from shiphold.llm.wire import TokenCounts

LOCAL = "http://127.0.0.1:8080/v1"


def cost(url, model, price_class=None, **tokens):
    tariff = Prices(Route(URL(url), CIMultiDict(), None)).tariff(model)
    counts = TokenCounts(**{"input": 1000, "cached": None, "output": 100} | tokens)
    return tariff and tariff(counts, price_class or {})


def test_each_kind_of_token_is_billed_once_at_its_own_rate():
    tokens = {"cached": 2000, "cache_written": 600, "cache_written_1h": 100}
    millionths = 400 * 3 + 500 * 3.75 + 100 * 6 + 2000 * 0.3 + 100 * 15
    assert cost(LOCAL, "claude-sonnet-4-5", **tokens) == pytest.approx(millionths / 1e6)


def test_the_service_tier_changes_the_price():
    assert cost(LOCAL, "gpt-5", {"service_tier": "flex"}) < cost(LOCAL, "gpt-5")


@pytest.mark.parametrize(
    ("provider", "model"),
    [("api.mistral.ai", "mistral-large-latest"), ("api.groq.com", "openai/gpt-oss-120b")],
)
def test_an_open_model_has_a_price_only_at_a_known_provider(provider, model):
    assert cost(f"https://{provider}/v1", model) > 0
    assert cost("https://models.example/v1", model) is None
    assert cost(LOCAL, model) is None


def test_what_is_not_known_has_no_price():
    assert cost("https://api.openai.com/v1", "small-1") is None
    assert cost(LOCAL, "gpt-oss-120b") is None
    assert cost(LOCAL, "gpt-4o", output=None) is None
    assert cost(LOCAL, "claude-sonnet-4-5", cache_written=5000) is None


def test_a_self_hosted_model_does_not_load_the_table():
    program = f"""
import sys
from shiphold.llm.provider import Provider
from shiphold.suite.schema.agent import Endpoint
Provider(Endpoint(url="{LOCAL}"), "openai-chat").prepare("small-1")
assert "genai_prices" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
