// Marks, in the contents, the panel that is being read.

const contents = [...document.querySelectorAll(".rail nav a")];

function markCurrentPanel() {
  const hasBegun = (link) =>
    document.getElementById(link.hash.slice(1)).getBoundingClientRect().top < innerHeight / 3;
  const current = contents.findLast(hasBegun);
  for (const link of contents) link.ariaCurrent = link === current ? "location" : null;
}

addEventListener("scroll", markCurrentPanel, { passive: true });
markCurrentPanel();

// Paper cannot be clicked open.
addEventListener("beforeprint", () =>
  document.querySelectorAll(".fold").forEach((fold) => (fold.open = true)),
);
