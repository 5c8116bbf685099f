import { ask } from "./api.js";
import { badge, button, dialog, h, toast, verdict } from "./dom.js";
import { offshoots } from "./forms.js";
import { stack } from "./stack.js";
import { noteField, side, value, words, workspace } from "./trial.js";

const CAUSES = [
  ["check", "A check is wrong", "c"],
  ["no_check", "A check is missing", "m"],
  ["case", "The case is wrong", "e"],
  ["judge", "A judge is wrong", "j"],
  ["standard", "The standard is unclear", "u"],
  ["label", "The label is wrong", "l"],
];
const TONES = { pass: "good", fail: "bad", error: "open" };

function suiteSaid({ suite_passed, checks, detail }) {
  const each = checks.map(([name, said]) => h("div.row", h("code", name), badge(TONES[said], said)));
  const head = h("div.row", h("strong", "Verdict"), verdict(suite_passed));
  return h("ul.said", h("li", head), h("li", each, detail && h("p", detail)));
}

function acceptWording(trial, act) {
  const text = h("p", "This answer becomes a right one for its case, and its text is committed " +
    "with the suite. It must still pass the case's other checks.");
  dialog("Accept this wording?", text, "Accept", () => act(async () => {
    const faults = await ask("wording", { trial });
    if (faults.length) toast("open", `Sent to the inbox, since ${faults.join("; ")}`);
    else toast("good", "Accepted, and the case passed its screen.");
  }));
}

function draw(item, steps, act) {
  const { trial } = item.shown;
  const note = noteField("Say what you saw", item.cause?.note);
  const choices = CAUSES.map(([kind, text, key]) => {
    const choice = button("", text, key, () => act(async () => {
      await ask("cause", { trial, kind, note: note.input.value });
      toast("good", "The cause is saved.");
    }));
    choice.ariaPressed = item.cause?.kind === kind;
    return choice;
  });
  const wording = item.people_passed && item.suite_passed === false &&
    button("", "Accept this wording", "w", () => acceptWording(trial, act));
  const aside = [
    side("People", words(item.words)),
    side("The suite", suiteSaid(item)),
    item.expect && side("Expected", value(item.expect)),
    side("Case", h("p", item.case)),
    offshoots(item.shown),
  ];
  return workspace(item.shown, aside, h("div.causes", choices), steps, note.element, wording);
}

export const causesPage = (root) =>
  stack(root, {
    request: "mismatches",
    title: "Causes",
    lead: "The suite and people differ on this trial. Why?",
    done: ["Nothing to explain", "A dev trial comes here when the suite and people differ on it."],
    draw,
  });
