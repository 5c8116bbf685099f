import { ask } from "./api.js";
import { badge, button, count, dialog, h, masthead, nothing, prose, toast } from "./dom.js";
import { countTile, rateTile } from "./gauges.js";
import { Labelling } from "./labelling.js";
import { save, unsaved } from "./outbox.js";
import { side } from "./trial.js";

function labelFor({ name, question, guidance }, root) {
  const leave = button(".quiet", "All judges", "b", () => judgesPage(root));
  const stage = h("div.page");
  root.replaceChildren(stage);

  async function fetch(inHand, most) {
    const pending = unsaved("judge_label").filter(({ judge }) => judge === name);
    const held = [...inHand, ...pending].map(({ item }) => item);
    const { items, labelled } = await ask("judge_next", { judge: name, held, most });
    return { items: items.map((item) => ({ ...item, shown: { parts: item.parts } })), labelled };
  }

  return new Labelling(stage, {
    title: name,
    lead: "Label it as the judge should. The item is committed with your label.",
    done: "New runs bring new items.",
    leave,
    fetch,
    save: ({ item }, passed, note) =>
      save("judge_label", `${name} ${item}`, { judge: name, item, passed, note }),
    aside: () => [
      side("Question", h("p.question", question)),
      guidance && side("Guidance", h("div.words", guidance)),
      h("section.offshoots", leave),
    ],
  }).start();
}

function price({ calls, cost_usd }) {
  if (!calls) return "Every verdict is in the cache, so this makes no calls and costs nothing.";
  const dollars = cost_usd?.toFixed(cost_usd < 0.1 ? 4 : 2);
  const cost = dollars ? `for about $${dollars}` : "at a cost that is not known";
  return `This makes ${count(calls, "new call")} to the judge, ${cost}.`;
}

async function recalibrate(name, root) {
  const { status } = (await ask("judges")).find((judge) => judge.name === name);
  dialog(`Recalibrate ${name}?`, h("p", price(status)), "Recalibrate", async () => {
    await ask("judge_calibrate", { judge: name, calls: status.calls });
    toast("good", "Measured again.");
    await judgesPage(root);
  });
}

function card(judge, root) {
  const { passes, fails, calibration } = judge.status;
  const shortfalls = calibration?.shortfalls ?? ["it has not been measured as it is today"];
  const standing = shortfalls.length ? badge("open", "Not calibrated") : badge("good", "Calibrated");
  const actions = h("div.row",
    button("", "Recalibrate", null, () => recalibrate(judge.name, root)),
    button(".primary", "Label items", null, () => labelFor(judge, root)));
  const title = h("div", h("div.row", h("h2", judge.name), standing), h("p.muted", judge.question));
  return h("div.card", h("div.entry", title, actions),
    h("div.tiles",
      rateTile("True negative rate", calibration?.tnr, judge.min_tnr, "Of items that people fail."),
      rateTile("True positive rate", calibration?.tpr, judge.min_tpr, "Of items that people pass."),
      countTile("Labelled items", passes + fails, judge.min_labels, `${passes} pass and ${fails} fail.`)),
    shortfalls.length > 0 && h("ul", shortfalls.map((text) => h("li", prose(text)))));
}

export async function judgesPage(root) {
  const judges = await ask("judges");
  root.replaceChildren(
    masthead("Judges", "A judge counts only once it is calibrated on people's labels."),
    judges.length ? h("section.panel", judges.map((judge) => card(judge, root)))
      : nothing("plain", "This suite has no judges", "Code decides every check."),
  );
}
