# A simulated support agent with tools. `make demo` gates each candidate against `current`.
suite: support
agent: {python: "support_agent:answer"}
hooks:
  seed: {python: "shop:seed"}
  observe: {python: "shop:observe"}
  reset: {python: "shop:reset"}

variants:
  - {name: current, model: sim-1}
  - {name: cheaper, model: sim-2}
  - {name: generous, model: sim-1, params: {refund_limit: 1000}}
  - {name: smallest, model: sim-mini}

cases: cases.yaml
