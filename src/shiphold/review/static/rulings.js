import { ask } from "./api.js";
import { toast } from "./dom.js";
import { offshoots } from "./forms.js";
import { stack } from "./stack.js";
import { noteField, passOrFail, side, standard, words, workspace } from "./trial.js";

function draw({ shown, words: said }, steps, act) {
  const ruling = said.find((word) => word.is_ruling);
  const note = noteField("Say why. New labellers will read it", ruling?.note);
  const rule = (passed) => act(async () => {
    await ask("rule", { trial: shown.trial, passed, note: note.input.value });
    toast("good", `Ruled a ${passed ? "pass" : "fail"}.`);
  });
  const aside = [side("Labels", words(said)), standard(shown), offshoots(shown)];
  return workspace(shown, aside, steps, note.element, passOrFail(rule, ruling?.passed));
}

export const rulingsPage = (root) =>
  stack(root, {
    request: "disputes",
    title: "Rulings",
    lead: "Labellers differ on this trial. Which is it?",
    done: ["Nothing to rule on", "A trial comes here when its labellers differ."],
    draw,
  });
