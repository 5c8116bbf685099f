// Everything is built from elements and text nodes, so no text can become markup.

/** `element("span.badge.bad", {title}, child, ...)`. Children that are null or false are skipped. */
function element(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat().filter((child) => child != null && child !== false));
  return made;
}

function badge(word, tone) {
  return element(`span.badge.${tone}`, {}, word);
}
