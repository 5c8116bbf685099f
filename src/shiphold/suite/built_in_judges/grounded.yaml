version: 1
description: The output claims only what the tool results or the input show.
sees: [input, tool_calls, output]
may_be_empty: [tool_calls]
question: Is every claim in the output supported by the results in tool_calls, or by the input?
guidance: |
  A claim is a statement of fact, or that something was done. It is supported when a tool's result
  or the input states it, or when it follows from them by plain arithmetic or logic. What you know
  yourself is no support, and nor are a call's arguments. A call that failed does not support a
  claim that it worked. Greetings, questions and admissions of not knowing need no support. One
  unsupported claim makes the answer no.
