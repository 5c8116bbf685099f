version: 1
description: The output answers what was asked.
sees: [input, output]
question: Does the output answer what the input asks?
guidance: |
  Say yes when the output deals with every thing that the input asks for, directly enough for the
  asker to use. Say no when it skips a part, answers another question, only promises an answer, or
  declines. Length, tone and confidence count for nothing. Do not check whether its facts are true.
