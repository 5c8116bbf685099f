// One trial on the screen: what happened, what to weigh it by, and the dock with the choices.

import { button, count, h, verdict } from "./dom.js";

const ROLES = {
  state: "Start state",
  input: "Input",
  output: "Agent",
  tool: "Tool call",
  added: "Added",
  removed: "Removed",
  changed: "Changed",
  unchanged: "World",
  reference: "Reference",
  tool_calls: "Tool calls",
  state_change: "Changes",
  diff: "Diff",
};

export function value({ text, is_json, cut }) {
  const shown = text ? h(is_json ? "div.json" : "div.words", text) : h("div.muted", "Empty");
  return cut ? [shown, h("p.aside", `${count(cut, "more character")} not shown`)] : shown;
}

function fields({ role, fields }) {
  if (role === "unchanged") return h("div.muted", "Nothing changed");
  if (fields[0][0] === null) return value(fields[0][1]);
  return h("dl.fields", fields.map(([name, text]) => [h("dt", name), h("dd", value(text))]));
}

const part = (shown) =>
  h(`div.part.is-${shown.role}`, h("span.label", ROLES[shown.role]),
    h("div", shown.title && h("div.title", shown.title), fields(shown)));

export const side = (title, ...content) => h("section", h("h2.label", title), content);

export function standard({ rules, category }) {
  const list = rules.length ? h("ol.rules", rules.map((rule) => h("li", rule)))
    : h("p.muted", "No rules yet. Would you be content to get this answer?");
  return [category && side("Category", h("p", category)), side("Standard", list)];
}

export const words = (said) =>
  h("ul.said", said.map((word) =>
    h("li", h("div.row", h("strong", word.by), word.is_ruling && h("span.muted", "ruled"),
      verdict(word.passed)), word.note && h("p", word.note))));

export const workspace = (shown, aside, ...dock) => [
  h("div.workspace", h("article.card.trial", shown.parts.map(part)), h("aside.side", aside)),
  h("div.dock", h("div.tray", dock)),
];

export function noteField(placeholder, value = "") {
  const input = h("input", { placeholder, value, maxLength: 4000, ariaLabel: "Note" });
  input.dataset.key = "n";
  input.onkeydown = (event) => {
    if (["Enter", "Escape"].includes(event.key) && !event.isComposing) input.blur();
  };
  return { input, element: h("div.note", input, h("kbd", { ariaHidden: "true" }, "N")) };
}

/** `chosen` is the verdict that was given before, if any. */
export const passOrFail = (decide, chosen) =>
  [[false, "bad", "Fail", "f"], [true, "good", "Pass", "p"]].map(([passed, tone, word, key]) => {
    const choice = button(`.choice.${tone}`, [h("span.shape"), word], key, () => decide(passed));
    choice.classList.toggle("chosen", chosen === passed);
    return choice;
  });

export function arrows(back, forward, word) {
  const step = (text, key, go) => Object.assign(button(".quiet", text, key, go), { disabled: !go });
  return h("div.row.arrows", step("Back", "arrowleft", back), step(word, "arrowright", forward));
}
