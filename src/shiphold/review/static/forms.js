// What can be started from any trial: a rule, or a new case.

import { ask, session } from "./api.js";
import { button, dialog, field, h, toast } from "./dom.js";

export function proposeRule(category, then) {
  const text = h("textarea", { required: true, rows: 3, maxLength: 4000 });
  const options = session.categories.map((name) => new Option(name, name, false, name === category));
  const scope = h("select", new Option("Every category", ""), options);
  const fields = [
    field("Rule", text, "Something that a person can see in a trial, in one sentence."),
    field("Applies to", scope),
  ];
  dialog("Propose a rule", fields, "Propose", async () => {
    await ask("propose", { text: text.value, categories: scope.value ? [scope.value] : [] });
    toast("good", "Proposed. It waits under Standard.");
    then?.();
  });
}

async function draftCase(trial) {
  const shape = await ask("shape", { trial });
  const id = h("input", { required: true, maxLength: 100 });
  const inputs = shape.fields.map(([, { text, is_json }]) =>
    h(is_json ? "textarea.json" : "textarea", { value: text, rows: text.length > 60 ? 4 : 2 }));
  const should = h("textarea", { required: true, rows: 2, maxLength: 4000 });
  const fields = [
    field("Id of the new case", id),
    shape.fields.map(([name], place) => field(name ?? "Input", inputs[place])),
    field("What a right answer does", should, "An engineer turns this into checks."),
  ];
  dialog("Draft a case like this one", fields, "Save the draft", async () => {
    const texts = inputs.map((input) => input.value);
    await ask("draft", { trial, id: id.value, fields: texts, should: should.value });
    toast("good", "Drafted. It waits in the inbox.");
  });
}

export const offshoots = (shown) =>
  h("section.offshoots",
    button(".quiet", "Propose a rule", "r", () => proposeRule(shown.category)),
    button(".quiet", "Draft a case", "d", () => draftCase(shown.trial)));
