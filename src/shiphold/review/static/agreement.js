import { ask } from "./api.js";
import { badge, count, h, masthead, panel, percent, prose } from "./dom.js";
import { countTile, gauge, rateTile } from "./gauges.js";
import { panels } from "./sheet.js";

const REMEDIES = {
  too_few_labels: "label",
  unruled: "rulings",
  no_cause: "causes",
  under_floor: "inbox",
  judge_left_out: "judges",
};

function tiles({ dev, holdout, floors, labelled }) {
  const failed = dev.people_failed + holdout.people_failed;
  return h("div.card.tiles",
    rateTile("Catch rate, dev", dev.catch_rate, floors.min_catch_rate,
      `Fails ${dev.caught} of ${dev.people_failed} that people fail.`),
    rateTile("Clean pass rate, dev", dev.clean_pass_rate, floors.min_clean_pass_rate,
      `Passes ${dev.cleared} of ${dev.people_passed} that people pass.`),
    countTile("Labelled trials", labelled, floors.min_labels,
      `${labelled - failed} pass and ${failed} fail. Each needs ${floors.min_each}.`));
}

function shortfall({ code, message }) {
  const page = REMEDIES[code];
  return h("li", h("span", prose(message)), page && h("a", { href: `#${page}` }, `Go to ${page}`));
}

function standing({ validated, shortfalls, notes }) {
  const [tone, word, text] = validated
    ? ["good", "Validated", "The suite agrees with people, at or above its floors."]
    : ["open", "Provisional", `${count(shortfalls.length, "thing")} to do before it is validated.`];
  return h(`div.card.standing.${tone}`, h("div", h("h2", h("span.shape"), word), h("p", text)),
    shortfalls.length + notes.length > 0 &&
      h("ul", shortfalls.map(shortfall), notes.map((note) => h("li.muted", h("span", prose(note))))));
}

function categories({ categories, floors }) {
  const rate = (estimate, floor, hits, total) =>
    h("td", h("div.rate", gauge(estimate, floor), h("span.figure", percent(estimate.value)),
      h("span.aside.figure", `${hits}/${total}`)));
  const row = ({ category, validated, dev, holdout }) =>
    h("tr", h("th", category),
      h("td", validated ? badge("good", "Validated") : badge("open", "Provisional")),
      rate(dev.catch_rate, floors.min_catch_rate, dev.caught, dev.people_failed),
      rate(dev.clean_pass_rate, floors.min_clean_pass_rate, dev.cleared, dev.people_passed),
      h("td.figure.muted",
        `${holdout.caught}/${holdout.people_failed} · ${holdout.cleared}/${holdout.people_passed}`));
  const names = ["", "standing", "catch rate, dev", "clean pass rate, dev"];
  const header = h("tr", names.map((name) => h("th", name)),
    h("th.figure", "holdout: caught · passed"));
  const table = h("table", h("thead", header), h("tbody", categories.map(row)));
  const lacks = categories.flatMap(({ category, shortfalls }) => shortfalls.map(({ message }) =>
    h("li.muted", h("strong", category), `: ${message}`)));
  return panel("Categories", h("div.card", h("div.table.scroll", { tabIndex: 0 }, table),
    lacks.length > 0 && h("ul", lacks)));
}

export async function agreementPage(root) {
  const { measured, details } = await ask("agreement");
  root.replaceChildren(
    masthead("Agreement", "Today's checks on the labelled trials. No agent or judge is called."),
    h("section.panel", standing(measured), tiles(measured)),
    measured.categories.length ? categories(measured) : "",
    ...panels(details),
  );
}
