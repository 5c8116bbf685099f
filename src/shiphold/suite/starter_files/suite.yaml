# yaml-language-server: $schema=suite.schema.json
suite: starter

# A Python function here. It can also be a `command`, an `http` endpoint or an `llm`.
agent: {python: "starter_agent:route"}

# The first variant is the baseline. Give the candidate the model `careless` to see a block.
variants:
  - {name: current, model: today}
  - {name: candidate, model: tomorrow}

cases:
  - id: refund
    input: {message: "I was charged twice, please refund one."}
    expect: {team: billing}
  - id: invoice
    input: {message: "Where is my invoice for March?"}
    expect: {team: billing}
  - id: password
    input: {message: "I forgot my password."}
    expect: {team: accounts}
  - id: late-parcel
    input: {message: "My parcel is a week late."}
    expect: {team: shipping}
  - id: anything-else
    input: {message: "Do you sponsor chess clubs?"}
    expect: {team: person}
    checks: [{contains: "colleague", path: reply}]
