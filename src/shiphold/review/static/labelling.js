// Labelling by keyboard. Items are fetched ahead and labels are sent behind, so no key waits.

import { button, h, masthead, nothing, toast, verdict } from "./dom.js";
import { arrows, noteField, passOrFail, side, workspace } from "./trial.js";

const AHEAD = 6;
const MARKS = 12;

/**
 * `source` has a `title`, a `lead`, `fetch(held, most)`, `save(item, passed, note)`,
 * `aside(item)`, `done`, which is shown at the end, and perhaps a button to `leave`.
 */
export class Labelling {
  items = [];
  place = 0;
  before = null;
  isFetching = false;
  isDry = false;

  constructor(root, source) {
    Object.assign(this, { root, source });
  }

  get item() {
    return this.items[this.place];
  }

  async start() {
    await this.fetch();
    this.draw();
  }

  async fetch() {
    const { items, labelled } = await this.source.fetch(this.items, AHEAD);
    this.before ??= labelled;
    this.items.push(...items);
    this.isDry = items.length < AHEAD;
  }

  async topUp() {
    if (this.isFetching || this.isDry || this.items.length - this.place > AHEAD) return;
    this.isFetching = true;
    const had = this.items.length;
    await this.fetch().catch((error) => this.place >= had && toast("bad", error.message));
    this.isFetching = false;
    if (this.place >= had) this.draw();
  }

  go(place) {
    this.place = place;
    this.topUp();
    this.draw();
    scrollTo(0, 0);
  }

  decide(passed) {
    const item = this.item;
    item.passed = passed;
    const saved = this.source.save(item, passed, item.note ?? "");
    if (!isWarmUp(item)) return this.go(this.place + 1);
    this.draw();
    saved.then((answer) => {
      item.answer = answer;
      if (item === this.item) this.draw();
    });
  }

  draw() {
    const body = this.item ? this.trial(this.item) : [this.end()];
    this.root.replaceChildren(this.head(), ...body);
  }

  head() {
    const given = this.items.filter((item) => "passed" in item && !isWarmUp(item));
    const marks = given.slice(-MARKS).map((item) => h(`span.shape.${item.passed ? "good" : "bad"}`));
    const total = this.before + given.filter((item) => item.chosen_by !== "recheck").length;
    const tally = h("div.tally", h("span.marks", { ariaHidden: "true" }, marks),
      h("span", h("strong", total.toLocaleString("en")), " labelled"));
    if (!isWarmUp(this.item)) return masthead(this.source.title, this.source.lead, tally);
    const warmUps = this.items.filter(isWarmUp);
    const step = `${warmUps.indexOf(this.item) + 1} of ${warmUps.length}`;
    return masthead("Warm-up", `${step}. This trial is settled, and your label does not count.`);
  }

  trial(item) {
    const onward = () => this.go(this.place + 1);
    if (isWarmUp(item) && "passed" in item) {
      const dock = [feedback(item), button(".primary.choice", "Continue", "enter", onward)];
      const notes = item.answer?.notes.map((note) => h("p", note));
      const why = notes?.length > 0 && side("Why it was settled so", notes);
      return workspace(item.shown, [why, this.source.aside(item)], dock);
    }
    const note = noteField("Add a note", item.note);
    note.input.oninput = () => (item.note = note.input.value);
    note.input.onchange = () => "passed" in item && this.source.save(item, item.passed, item.note);
    const steps = arrows(this.back(), onward, "passed" in item ? "Next" : "Skip");
    const choices = passOrFail((passed) => this.decide(passed), item.passed);
    return workspace(item.shown, this.source.aside(item), steps, note.element, choices);
  }

  back() {
    return this.place > 0 ? () => this.go(this.place - 1) : null;
  }

  end() {
    const back = this.back() && button(".quiet", "Back", "arrowleft", this.back());
    if (this.isFetching) return nothing("plain", "One moment", "The next items are on their way.");
    const again = button("", "Look again", "enter", () => this.lookAgain());
    if (!this.isDry) return nothing("bad", "Nothing more came", "Is the server up?", back, again);
    return nothing("good", "Your queue is empty", this.source.done, back, again, this.source.leave);
  }

  /** What was skipped comes round again. */
  lookAgain() {
    this.items = this.items.filter((item) => "passed" in item);
    this.isDry = false;
    this.go(this.items.length);
  }
}

const isWarmUp = (item) => item?.chosen_by === "warm_up";

function feedback({ passed, answer }) {
  const settled = answer && [h("span.muted", "Settled as"), verdict(answer.passed),
    h("strong", answer.passed === passed ? "You agree." : "You differ.")];
  return h("div.row.feedback", { role: "status" }, h("span.muted", "You said"), verdict(passed), settled);
}
