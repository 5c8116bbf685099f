// Small parts of every page. Text only ever enters the document as a text node.

/** An element. `tag` may carry classes, as in "p.muted". Empty children are left out. */
export function h(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) => (share === null ? "–" : `${+(share * 100).toFixed(1)}%`);

export const badge = (tone, word) => h(`span.badge.${tone}`, word);

export function verdict(passed) {
  if (passed === null) return badge("open", "No verdict");
  return passed ? badge("good", "Pass") : badge("bad", "Fail");
}

/** A sentence of ours, in which backticks mark code. */
export function prose(sentence) {
  const parts = (sentence.charAt(0).toUpperCase() + sentence.slice(1)).split(/`([^`]+)`/);
  return parts.map((part, place) => (place % 2 ? h("code", part) : part));
}

const KEY_CAPS = { arrowleft: "←", arrowright: "→", enter: "↵" };

/** A button that its key also presses, as long as it is on the page. */
export function button(classes, text, key, onclick) {
  const cap = key && h("kbd", { ariaHidden: "true" }, KEY_CAPS[key] ?? key.toUpperCase());
  const element = h(`button${classes}`, { type: "button", onclick }, text, cap);
  if (key) element.dataset.key = element.ariaKeyShortcuts = key;
  return element;
}

export const masthead = (title, lead, ...rest) =>
  h("header.masthead", h("h1", title), lead && h("p", lead), rest);

export const panel = (title, ...content) => h("section.panel", h("h2", title), content);

export const nothing = (tone, title, text, ...actions) =>
  h(`div.nothing.${tone}`, h("span.emblem", h("span.shape")), h("h2", title), h("p", prose(text)),
    h("div.row", actions));

let fading;

export function toast(tone, text) {
  const element = document.querySelector("#toast");
  element.replaceChildren(h(`span.shape.${tone}`), h("span", prose(text)));
  element.hidden = false;
  clearTimeout(fading);
  fading = setTimeout(() => (element.hidden = true), tone === "good" ? 2500 : 8000);
}

export const field = (name, control, hint) =>
  h("label.field", h("span", name), control, hint && h("span.aside", hint));

/** A dialog that stays open, with all that was typed, until `submit` has worked. */
export function dialog(title, content, action, submit) {
  const problem = h("p.problem", { role: "alert" });
  const confirm = action && h("button.primary", action);
  const close = button(".quiet", action ? "Cancel" : "Close", null, () => element.close());
  const form = h("form", { onsubmit }, h("h2", title), content, problem, h("div.row", close, confirm));
  const element = h("dialog", { ariaLabel: title, onclose: () => element.remove() }, form);

  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit();
      element.close();
    } catch (error) {
      problem.replaceChildren(...prose(error.message));
    }
    confirm.disabled = false;
  }

  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) confirm?.click();
  };
  document.body.append(element);
  element.showModal();
}
