// Trials as marks in run order. A capital letter is a rerun, which stays out of the rates.

const MARK_WORDS = { p: "passed", f: "failed", u: "did not finish", n: "no result" };
const MARK_TONES = { p: "good", f: "bad", u: "open", n: "plain" };

function mark(letter) {
  const kind = letter.toLowerCase();
  return element(`i.mark.mark-${kind}${kind === letter ? "" : ".rerun"}`, {});
}

function wordsForMark(letter) {
  const kind = letter.toLowerCase();
  return MARK_WORDS[kind] + (kind === letter ? "" : " (rerun)");
}

/** One variant's trials of a case: how many passed, and then each of them. */
function marksOf(entry, variant) {
  const letters = [...entry.marks[variant]];
  const described = {
    role: "img",
    "aria-label": letters.map(wordsForMark).join(", ") || "no trials",
  };
  const cut = letters.length < entry.tried[variant] && "…";
  return element(
    "span.tally",
    {},
    element(
      "span.count",
      {},
      letters.length ? `${entry.passed[variant]}/${entry.tried[variant]}` : "–",
    ),
    element("span.marks", described, letters.map(mark), cut),
  );
}
