// Everything is built from elements and text nodes, so no text can become markup.

const REVERSING = /[\u202a-\u202e\u2066-\u2069]/g; // they would turn the text after them around

/** `element("span.badge.bad", {title}, child, ...)`. Children that are null or false are skipped. */
function element(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  const kept = children.flat().filter((child) => child != null && child !== false);
  made.append(...kept.map((child) => child.replace?.(REVERSING, "\ufffd") ?? child));
  return made;
}

function badge(word, tone) {
  return element(`span.badge.${tone}`, {}, word);
}
