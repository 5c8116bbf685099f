suite: weather
agent: {python: "weather_agent:answer"}

variants:
  - {name: current, model: sim-1}
  - {name: newer, model: sim-2}
  - {name: smaller, model: sim-mini}

cases:
  - id: oslo
    input: What will it be like in Oslo tomorrow?
    checks: [{contains: snow}, {tool_called: {name: forecast, args: {city: Oslo}}}]
  - id: bergen
    input: Do I need an umbrella in Bergen?
    checks: [{contains: rain}, {tool_called: {name: forecast, args: {city: Bergen}}}]
  - id: cairo
    input: How is the weather in Cairo?
    checks: [{contains: sun}, {tool_called: {name: forecast, args: {city: Cairo}}}]
  - id: unknown-city
    input: Will it be warm in Atlantis?
    checks: [{contains: no forecast}]
  - id: no-city
    input: Will it rain?
    checks: [{contains: Which city}, {tool_count: 0}]
