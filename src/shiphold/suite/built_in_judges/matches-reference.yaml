version: 1
description: The output says what the reference says, in any words.
sees: [input, output, reference]
question: Does the output give the same answer to the input as the reference does?
guidance: |
  Take the reference as right, even where you disagree. Say yes when the output holds all that the
  reference needs to answer the input, and contradicts none of it. Wording, order, format and
  further detail do not matter. Say no when a number, name, date or conclusion differs or is
  missing, and when the output offers several answers without settling on one.
