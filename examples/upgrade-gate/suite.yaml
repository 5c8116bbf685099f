suite: upgrade-gate
cases: cases/*

agent: &claude
  harness: claude
  version: 2.1.330
  model: claude-sonnet-4-5
  gateway: &gateway {url: "http://127.0.0.1:4000", api_key_env: GATEWAY_KEY}
  max_turns: 30
  max_budget_usd: 0.50

variants:
  - {name: current}
  - {name: candidate, agent: {<<: *claude, version: 2.1.358}}

# With --matrix, the three CLIs take the place of the variants.
matrix:
  agents:
    - agent: {<<: *claude, version: 2.1.358}
    - agent: {harness: codex, version: 0.177.4, model: gpt-5, gateway: *gateway}
    - agent: {harness: gemini, version: 0.72.0, model: gemini-2.5-pro, gateway: *gateway, max_turns: 30}
  providers:
    - {name: gateway}

repeats: {min: 2, max: 10}
concurrency: 4
timeout: 600
max_cost_usd: 20
# Three cases can rule out only a large drop. Narrow this as you add your own.
gate: {max_pass_drop: 0.3}
