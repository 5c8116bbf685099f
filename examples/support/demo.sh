#!/bin/sh
# Gates three candidates of a simulated support agent: one ships, one is blocked, one is held.
set -u
suite=$(dirname "$0")/suite.yaml

show() {
    expected=$1 story=$2
    shift 2
    printf '\n# %s\n$ shiphold gate %s %s\n' "$story" "$suite" "$*"
    shiphold gate "$suite" "$@"
    [ $? -eq "$expected" ] || exit 1
}

echo "The agent is simulated, and so are its costs. No model is called."
show 0 "A cheaper model that is just as good" --candidate cheaper
show 3 "A change that lets the agent refund large orders by itself" --candidate generous
show 4 "A slightly worse model, on too small a budget to tell" --candidate smallest --max-agent-calls 300
