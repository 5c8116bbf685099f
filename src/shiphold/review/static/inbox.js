import { ask } from "./api.js";
import { badge, h, masthead, nothing } from "./dom.js";

const entry = ({ task, subject, why, by, code }) =>
  h("div.entry.task", badge("plain", task),
    h("div", h("h3", subject), h("p", why), by && h("p.aside", `From ${by}`), code && h("pre", code)));

export async function inboxPage(root) {
  const entries = await ask("inbox");
  root.replaceChildren(
    masthead("Inbox", "What only an engineer can fix. An entry leaves when it is fixed."),
    entries.length ? h("section.panel", h("div.card", entries.map(entry)))
      : nothing("good", "Nothing for an engineer", "Faults in checks and drafted cases come here."),
  );
}
