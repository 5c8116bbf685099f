import { ask } from "./api.js";
import { badge, button, count, dialog, h, masthead, nothing, percent, prose, toast } from "./dom.js";
import { Labelling } from "./labelling.js";
import { save, unsaved } from "./outbox.js";
import { side } from "./trial.js";

const question = ({ text, passing }) => h("li", text, h("p.aside", `To pass: ${passing}`));

function labelFor({ name, questions, guidance }, root) {
  const pending = () => unsaved("judge_label").filter(({ judge }) => judge === name);
  const heldIds = (held) => [...held, ...pending()].map(({ item }) => item);
  const leave = button(".quiet", "All judges", "b", () => judgesPage(root));
  const stage = h("div.page");
  root.replaceChildren(stage);
  return new Labelling(stage, {
    title: name,
    lead: "Label it as the judge should. The item is committed with your label.",
    done: "New runs bring new items.",
    leave,
    async fetch(held, most) {
      const { items, labelled } = await ask("judge_next", { judge: name, held: heldIds(held), most });
      return { items: items.map((item) => ({ ...item, shown: { parts: item.parts } })), labelled };
    },
    save: ({ item, for_threshold }, passed, note) =>
      save("judge_label", `${name} ${item}`, { judge: name, item, for_threshold, passed, note }),
    aside: () => [
      side("The judge's question", h("ul.questions", questions.map(question))),
      guidance && side("Guidance", h("div.words", guidance)),
      h("section.offshoots", leave),
    ],
  }).start();
}

function price({ calls, cost_usd }) {
  if (!calls) return "Every verdict is in the cache, so this makes no calls and costs nothing.";
  const cost = cost_usd === null ? "at a cost that is not known" : `for about $${cost_usd.toFixed(cost_usd < 0.1 ? 4 : 2)}`;
  return `This makes ${count(calls, "new call")} to the judge, ${cost}.`;
}

async function recalibrate({ name }, root) {
  const cost = await ask("judge_cost", { judge: name });
  dialog(`Recalibrate ${name}?`, h("p", price(cost)), "Recalibrate", async () => {
    await ask("judge_calibrate", { judge: name, calls: cost.calls });
    toast("good", "Measured again.");
    await judgesPage(root);
  });
}

function card(judge, root) {
  const rate = (name, estimate) =>
    [h("dt", name), h("dd", estimate.value === null ? "Not measured"
      : [percent(estimate.value), h("span.aside", ` ${percent(estimate.low)} to ${percent(estimate.high)}`)])];
  const standing = judge.shortfalls.length ? badge("open", "Not calibrated") : badge("good", "Calibrated");
  return h("div.card",
    h("div.entry", h("div", h("div.row", h("h2", judge.name), standing), h("p.muted", judge.questions.map(({ text }) => text).join(" "))),
      h("div.row", button("", "Recalibrate", null, () => recalibrate(judge, root)),
        button(".primary", "Label items", null, () => labelFor(judge, root)))),
    h("dl.pairs", h("dt", "Labels"), h("dd", judge.labels),
      rate("Passes what people pass", judge.tpr), rate("Fails what people fail", judge.tnr)),
    judge.shortfalls.length > 0 && h("ul.muted", judge.shortfalls.map((text) => h("li", prose(text)))));
}

export async function judgesPage(root) {
  const judges = await ask("judges");
  root.replaceChildren(
    masthead("Judges", "A judge counts only once it is calibrated on people's labels."),
    judges.length ? h("section.panel", judges.map((judge) => card(judge, root)))
      : nothing("plain", "This suite has no judges", "Code decides every check."),
  );
}
