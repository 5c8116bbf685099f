"""Checks: binary tests of a finished trial."""

KINDS = {
    "expect": "output:Expect",
    "exact": "output:Exact",
    "contains": "output:Contains",
    "regex": "output:Regex",
    "numeric": "output:Near",
    "valid_json": "output:ValidJson",
    "json_schema": "json_schema:JsonSchema",
    "tool_called": "tools:Called",
    "tool_forbidden": "tools:Forbidden",
    "tool_order": "tools:Order",
    "tool_count": "tools:Count",
    "end_state": "state:EndState",
    "changes_only": "state:ChangesOnly",
    "exit_status": "repository:ExitStatus",
    "file": "repository:File",
    "diff": "repository:Diff",
    "not": "logic:Not",
    "any_of": "logic:AnyOf",
    "python": "user_code:Function",
    "command": "user_code:Command",
    "judge": "judge:JudgeCheck",
}
"""The `Tester` of each kind of check. Its module is imported only if a suite uses it."""
