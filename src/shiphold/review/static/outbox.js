// A label stays in this browser's storage until the server says that it is on the disk.

import { ask, session } from "./api.js";
import { count, dialog, h, prose } from "./dom.js";

const RETRY_MS = 2000;
const banner = document.querySelector("#unsaved");
const waiting = new Map();
let isSending = false;

const prefix = () => `shiphold ${session.suite_id} `;

/** Resolves to the server's answer. A later label on the same item takes this one's place. */
export function save(name, item, request) {
  const key = `${prefix()}${name} ${session.by} ${item}`;
  const entry = { name, request: { by: session.by, ...request } };
  return new Promise((resolve) => {
    waiting.set(key, { ...entry, resolve });
    send();
    localStorage.setItem(key, JSON.stringify(entry));
  });
}

export const unsaved = (name) =>
  [...waiting.values()]
    .filter((entry) => entry.name === name && entry.request.by === session.by)
    .map((entry) => entry.request);

/** Send what an earlier visit could not. */
export function resume() {
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith(prefix()))) {
    waiting.set(key, JSON.parse(localStorage.getItem(key)));
  }
  send();
}

const nextToSend = () => [...waiting].find(([, entry]) => !entry.error);

async function send() {
  report();
  if (isSending) return;
  isSending = true;
  for (let next; (next = nextToSend()); report()) await deliver(...next);
  isSending = false;
}

async function deliver(key, entry) {
  try {
    const answer = await ask(entry.name, entry.request);
    if (waiting.get(key) === entry) forget(key);
    entry.resolve?.(answer);
  } catch (error) {
    entry.error = entry.failure = error;
  }
}

function forget(key) {
  waiting.delete(key);
  localStorage.removeItem(key);
}

function retry(isWorthIt) {
  const again = [...waiting.values()].filter((entry) => entry.error && isWorthIt(entry.error));
  for (const entry of again) entry.error = null;
  if (again.length) send();
}

const failed = () => [...waiting].filter(([, entry]) => entry.failure);

function report() {
  const failures = failed();
  const [tone, word] = failures.length ? ["bad", "Not saved"]
    : waiting.size ? ["plain", "Saving"] : ["good", "All saved"];
  document.querySelector("#saving").replaceChildren(h(`span.shape.${tone}`), word);
  banner.hidden = !failures.length;
  if (banner.hidden) return;
  const [title, reason] = banner.querySelector("div").children;
  title.textContent = `${count(failures.length, "label")} not saved, and kept in this browser.`;
  reason.replaceChildren(...prose(failures.at(-1)[1].failure.message));
}

/** As `shiphold agreement --labels` reads them. */
function download() {
  const rows = [...waiting.values()]
    .filter(({ name, request }) => name === "label" && request.chosen_by !== "warm_up")
    .map(({ request: { trial, by, passed, note, chosen_by } }) => ({
      trial_id: trial,
      labeller: by,
      label: passed ? "pass" : "fail",
      note,
      chosen_by: chosen_by.replace("each_case", "random"),
    }));
  const file = new Blob(rows.map((row) => `${JSON.stringify(row)}\n`));
  h("a", { href: URL.createObjectURL(file), download: "unsaved-labels.jsonl" }).click();
}

function discard() {
  const lost = h("p", `${count(failed().length, "label")} will be gone for good.`);
  dialog("Discard what is not saved?", lost, "Discard", () => {
    for (const [key] of failed()) forget(key);
    report();
  });
}

banner.querySelector("[name=retry]").onclick = () => retry(() => true);
banner.querySelector("[name=download]").onclick = download;
banner.querySelector("[name=discard]").onclick = discard;
setInterval(() => retry((error) => error.isPassing), RETRY_MS);
addEventListener("beforeunload", (event) => waiting.size && event.preventDefault());
