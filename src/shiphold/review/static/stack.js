// A stack of trials that each want one decision. It is fetched again after every decision.

import { ask } from "./api.js";
import { h, masthead } from "./dom.js";
import { arrows } from "./trial.js";

/** `page` has the `request` to make, a `title`, a `lead`, `empty()` and `draw(item, steps, act)`. */
export async function stack(root, page) {
  const { items, total } = await ask(page.request);
  let isBusy = false;

  async function act(decide) {
    if (isBusy) return;
    isBusy = true;
    try {
      await decide();
      await stack(root, page);
    } finally {
      isBusy = false;
    }
  }

  function go(place) {
    const to = (other) => items[other] && (() => go(other));
    const tally = h("div.tally", h("span", h("strong", place + 1), ` of ${total}`));
    const steps = arrows(to(place - 1), to(place + 1), "Next");
    root.replaceChildren(masthead(page.title, page.lead, tally), ...page.draw(items[place], steps, act));
    scrollTo(0, 0);
  }

  if (total) go(0);
  else root.replaceChildren(masthead(page.title, page.lead), page.empty());
}
