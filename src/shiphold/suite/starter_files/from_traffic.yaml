# yaml-language-server: $schema=suite.schema.json
# Drafted from an export. Read discovery.md first. The cases are the files in suite.trust/cases.

# This plays the recorded conversations again. To measure your own agent, name it instead:
# {python: "agent:run"}, or a `command`, an `http` endpoint or an `llm`.
agent: {replay: true}

# Shares are observed. `draft: true` marks a category that shiphold made up from the first thing
# that a conversation changed: confirm it, then delete the mark.
