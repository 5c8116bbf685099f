// A stack of trials that each want one decision. It is fetched again after every decision.

import { ask } from "./api.js";
import { button, h, masthead, nothing } from "./dom.js";
import { arrows } from "./trial.js";

/**
 * `page` has the `request` to make, a `title`, a `lead`, `draw(item, steps, act)`, and the words
 * for when all is `done`. The open items come first, and the decided ones can be decided anew.
 */
export async function stack(root, page) {
  const { items, open } = await ask(page.request);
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
    const rank = place < open ? [h("strong", place + 1), ` of ${open} open`] : "Decided";
    const head = masthead(page.title, page.lead, h("div.tally", h("span", rank)));
    const steps = arrows(to(place - 1), to(place + 1), "Next");
    root.replaceChildren(head, ...page.draw(items[place], steps, act));
    scrollTo(0, 0);
  }

  if (open) return go(0);
  const decided = items.length > 0 && button("", "See those that are decided", "enter", () => go(0));
  root.replaceChildren(masthead(page.title), nothing("good", ...page.done, decided));
}
