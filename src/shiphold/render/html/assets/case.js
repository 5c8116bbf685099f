// One opened case: what it asks, and a trial of each of two variants side by side.

const VERDICT_TONES = { pass: "good", fail: "bad", error: "open" };
const COMPARED = ["Earlier replies", "Output", "Tool calls", "State change", "Diff"];
const FOLDED = ["Start state", "Provenance", "Screen"];

function caseDetail(book, entry, variants) {
  const text = (place) => book.texts[place];
  const parts = entry.parts ?? [];
  const [open, folded] = [false, true].map((is) =>
    parts.filter(([title]) => FOLDED.includes(title) === is),
  );
  const shown = ([title, place]) =>
    element("div", {}, element("h4.label", {}, title), block(text(place)));
  return element(
    "div.case-detail",
    {},
    (entry.notes ?? []).map((note) => element("p.muted", {}, text(note))),
    open.length > 0 && element("div.asked", {}, open.map(shown)),
    folded.length > 0 &&
      element(
        "details.more",
        {},
        element("summary.label", {}, folded.map(([title]) => title).join(" · ")),
        element("div.asked", {}, folded.map(shown)),
      ),
    entry.trials &&
      sideBySide(
        book,
        variants.map((n) => ({ name: book.variants[n], trials: entry.trials[n] })),
      ),
  );
}

function block(...content) {
  return element("pre", {}, ...content);
}

function sideBySide(book, sides) {
  const body = element("div", {});
  const draw = () => body.replaceChildren(...trialRows(book, sides));
  sides.forEach((side, n) => (side.chosen = tellingTrial(side.trials, n === sides.length - 1)));
  const pickers = sides.map((side) => trialPicker(side, draw));
  draw();
  return element("div.sides", {}, element("div.pair", {}, pickers), body);
}

/** A miss of the candidate against a pass of the baseline shows the most. */
function tellingTrial(trials, wantsMiss) {
  return trials.find((trial) => (trial.mark.toLowerCase() !== "p") === wantsMiss) ?? trials[0];
}

let pickersMade = 0;

/** Radio buttons, so that the arrow keys step through the trials. */
function trialPicker(side, onChange) {
  const name = `trial-${pickersMade++}`;
  const choice = (trial) => {
    const label = `Trial ${trial.number}: ${wordsForMark(trial.mark)}`;
    const input = element("input.unseen", { type: "radio", name, "aria-label": label });
    input.checked = trial === side.chosen;
    input.addEventListener("change", () => {
      side.chosen = trial;
      onChange();
    });
    return element("label", { title: label }, input, mark(trial.mark));
  };
  const group = { role: "radiogroup", "aria-label": `Trials of ${side.name}` };
  const choices = side.trials.length ? side.trials.map(choice) : "No trials";
  return element("div", {}, element("h3", {}, side.name), element("div.picker", group, choices));
}

function trialRows(book, sides) {
  const trials = sides.map((side) => side.chosen);
  const row = (title, cells) => {
    const heading = (n) =>
      element("h4.label", {}, element("span.whose", {}, `${sides[n].name}: `), title);
    return element(
      "div.pair",
      {},
      cells.map((cell, n) => element("div", {}, cell && [heading(n), cell])),
    );
  };
  const titles = new Set(trials.flatMap((trial) => trial?.parts ?? []).map(([title]) => title));
  const textsOf = (title) => trials.map((trial) => book.texts[new Map(trial?.parts).get(title)]);
  return [
    row(
      "Result",
      trials.map((trial) => trial && result(book, trial)),
    ),
    ...[...titles].map((title) => row(title, blocks(textsOf(title), COMPARED.includes(title)))),
  ];
}

function blocks(texts, compared) {
  if (!compared || texts.length < 2 || texts.includes(undefined)) {
    return texts.map((text) => (text === undefined ? null : block(text)));
  }
  return diff(...texts).map((runs, n) =>
    block(runs.map(({ text, differs }) => (differs ? element(n ? "ins" : "del", {}, text) : text))),
  );
}

function result(book, trial) {
  const words = trial.outcome === "ok" ? wordsForMark(trial.mark) : trial.outcome;
  const facts = factsOf(trial).filter(Boolean).join(" · ");
  const tone = MARK_TONES[trial.mark.toLowerCase()];
  return element(
    "div.result",
    {},
    element("p", {}, badge(words, tone), " ", element("span.aside", {}, facts)),
    element(
      "ul.checks",
      {},
      (trial.checks ?? []).map((check) => checkLine(book, ...check)),
    ),
    trial.why != null && element("p.why", {}, book.texts[trial.why]),
  );
}

function factsOf({ number, stored, counters: [usd, ms, input, cached, output, calls] }) {
  const rounded = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
  const counted = (value, words) => value != null && `${value.toLocaleString("en")} ${words}`;
  return [
    `trial ${number}`,
    ms != null && (ms < 1000 ? `${rounded(ms)} ms` : `${rounded(ms / 1000)} s`),
    usd != null && `$${rounded(usd)}`,
    counted(input, "tokens in"),
    counted(cached, "cached"),
    counted(output, "tokens out"),
    counted(calls, calls === 1 ? "tool call" : "tool calls"),
    stored && "from an earlier run",
  ];
}

function checkLine(book, name, recorded, detail, score) {
  const isCalibrated = score != null && Object.hasOwn(book.thresholds, name);
  const verdict = isCalibrated ? (score >= book.thresholds[name] ? "pass" : "fail") : recorded;
  const uncounted = book.uncounted_checks.includes(name);
  return element(
    `li.${VERDICT_TONES[verdict]}${uncounted ? ".withheld" : ""}`,
    {},
    element("i.shape", { role: "img", "aria-label": verdict, title: verdict }),
    element(
      "div",
      {},
      name,
      verdict === "error" && element("span.aside", {}, " gave no answer"),
      score != null && element("span.aside", {}, ` score ${score.toFixed(2)}`),
      uncounted && element("span.aside", {}, " not counted"),
      detail != null && element("p.why", {}, book.texts[detail]),
    ),
  );
}
