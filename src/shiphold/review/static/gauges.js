// A figure against what it must reach.

import { h, percent } from "./dom.js";

function span(name, from, to) {
  const element = h(`span.${name}`);
  Object.assign(element.style, { left: `${from * 100}%`, width: `${(to - from) * 100}%` });
  return element;
}

/** A rate with its interval, and a tick at its floor. */
export function gauge({ value = null, low, high }, floor) {
  const tone = value === null ? "plain" : value >= floor ? "good" : "bad";
  const marks = value !== null && [span("range", low, high), span("point", value, value)];
  return h(`div.gauge.${tone}`, { ariaHidden: "true" }, marks, span("floor", floor, floor));
}

const tile = (name, figure, beside, picture, caption) =>
  h("div.tile", h("h3.label", name), h("p.big", figure, h("span", beside)), picture,
    h("p.aside", caption));

export function rateTile(name, estimate = {}, floor, caption) {
  const { value = null, low, high } = estimate;
  const interval = value !== null && `${Math.round(low * 100)}–${Math.round(high * 100)}%`;
  const floored = `${caption} Floor ${percent(floor)}.`;
  return tile(name, percent(value), interval, gauge(estimate, floor), floored);
}

export function countTile(name, found, needed, caption) {
  const progress = h("div.gauge", span("fill", 0, Math.min(1, found / needed)));
  return tile(name, found, `${needed} needed`, progress, caption);
}
