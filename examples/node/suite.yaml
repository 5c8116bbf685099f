suite: rooms
agent: {command: [node, agent.mjs], io: jsonl}
concurrency: 2

variants:
  - {name: current, params: {spare_seats: 0}}
  - {name: roomy, params: {spare_seats: 1}}
  - {name: lavish, params: {spare_seats: 2}}

cases:
  - {id: alone, input: {people: 1}, expect: {room: nook}}
  - {id: team, input: {people: 4}, expect: {room: study}}
  - {id: department, input: {people: 12}, expect: {room: hall}}
  - id: booked-once
    input: {people: 3}
    checks: [{tool_count: {name: book, min: 1, max: 1}}]
  - id: too-many
    input: {people: 50}
    expect: {room: null}
    checks: [{tool_forbidden: book}]
