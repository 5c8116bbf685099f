import { agreementPage } from "./agreement.js";
import { ask, session } from "./api.js";
import { causesPage } from "./causes.js";
import { button, dialog, field, h, nothing, toast } from "./dom.js";
import { inboxPage } from "./inbox.js";
import { judgesPage } from "./judges.js";
import { labelPage } from "./label.js";
import { resume } from "./outbox.js";
import { rulingsPage } from "./rulings.js";
import { standardPage } from "./standard.js";

const PAGES = new Map([
  ["#label", labelPage],
  ["#rulings", rulingsPage],
  ["#causes", causesPage],
  ["#standard", standardPage],
  ["#judges", judgesPage],
  ["#agreement", agreementPage],
  ["#inbox", inboxPage],
]);
const main = document.querySelector("main");

/** Each visit has a root of its own, so a slow answer cannot draw over a later page. */
async function visit(page, again) {
  const root = h("div.page", h("p.loading", "Loading…"));
  main.replaceChildren(root);
  main.focus({ preventScroll: true });
  try {
    await page(root);
  } catch (error) {
    const retry = button("", "Try again", "enter", again);
    root.replaceChildren(nothing("bad", "This page cannot be shown", error.message, retry));
  }
}

function route() {
  const hash = PAGES.has(location.hash) ? location.hash : "#label";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === hash ? "page" : null;
    link.onclick = link.hash === location.hash ? route : null;
    if (link.ariaCurrent) link.scrollIntoView({ block: "nearest", inline: "center" });
  }
  return visit(PAGES.get(hash), route);
}

async function begin() {
  Object.assign(session, await ask("hello"));
  document.title = `${session.suite} · Review · shiphold`;
  document.querySelector("#suite").textContent = session.suite;
  const person = document.querySelector("#person");
  const avatar = h("span.avatar", { ariaHidden: "true" }, [...session.by][0]);
  person.replaceChildren(avatar, h("span", session.by));
  person.hidden = false;
  onhashchange = route;
  resume();
  await route();
}

function askName(root) {
  const name = h("input", { required: true, maxLength: 60, pattern: ".*\\S.*" });
  function onsubmit(event) {
    event.preventDefault();
    const link = new URL(location);
    link.searchParams.set("labeller", name.value);
    location.replace(link);
  }
  root.replaceChildren(h("form.welcome", { onsubmit }, h("h1", "Who is labelling?"),
    h("p.muted", "You will see what the agent was asked and what it did, and say pass or fail. " +
      "You will not see the checks, or what others said."),
    field("Your name", name, "It is committed with your labels. Use the same one each time."),
    h("button.primary.choice", "Start")));
  name.focus();
}

/** A key presses whatever on the page carries it. Holding one down labels nothing more. */
function press(event) {
  const isTyping = event.target.matches("input, textarea, select");
  const isOwn = event.key === "Enter" && event.target.matches("a, button");
  const isChord = event.ctrlKey || event.metaKey || event.altKey;
  if (isTyping || isOwn || isChord || event.repeat || document.querySelector("dialog")) return;
  const target = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
}

addEventListener("keydown", press);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  toast("bad", event.reason.message);
});
document.querySelector("#help").onclick = () =>
  dialog("Keys", document.querySelector("#keys").content.cloneNode(true));
visit(session.by ? begin : askName, () => location.reload());
