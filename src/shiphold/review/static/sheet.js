// The tables and sentences that the commands print, from the same data.

import { badge, h, prose } from "./dom.js";

const isFigure = (text) => /^[−–$\d]/.test(text);

function table({ rows: [header, ...rows], caption }) {
  const figures = header.map((_, column) => column > 0 && rows.every((row) => isFigure(row[column])));
  const cells = (tag, row) => row.map((text, column) => h(figures[column] ? `${tag}.figure` : tag, text));
  const body = h("table", h("thead", h("tr", cells("th", header))),
    h("tbody", rows.map((row) => h("tr", cells("td", row)))));
  return h("figure.table", h("div.scroll", { tabIndex: 0 }, body), caption && h("figcaption", caption));
}

const statement = ({ word, tone, text }) =>
  h("div.statement", word && badge(tone, word), h("div", prose(text)));

const block = (each) => (each.rows ? table(each) : each.text && statement(each));

export const panels = (all) =>
  all.filter(({ blocks }) => blocks.length).map(({ title, blocks }) =>
    h("section.panel", title && h("h2", title), h("div.card", blocks.map(block))));
