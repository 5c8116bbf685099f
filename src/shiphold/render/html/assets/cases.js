// The list of cases: search, filters, and rows that are built a page at a time.

const PAGE = 50;
const MOVE_TONES = { regressed: "bad", suspect: "open", lost: "open", gained: "good" };

const FILTERS = {
  All: () => true,
  Lost: (entry, shown) => shown.some((n) => entry.moves[n] && entry.moves[n] !== "gained"),
  Gained: (entry, shown) => shown.some((n) => entry.moves[n] === "gained"),
  Missed: (entry, shown) => shown.some((n) => entry.passed[n] < entry.tried[n]),
  Flaky: (entry, shown) => shown.some((n) => entry.flaky[n]),
};

class CaseList {
  constructor(root, book) {
    this.root = root;
    this.book = book;
    this.form = this.find("form");
    this.form.addEventListener("input", () => this.refresh());
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.form.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !event.target.matches("input")) return;
      event.preventDefault();
      this.find(".case summary")?.focus();
    });
    this.find(".show-more").addEventListener("click", () => this.showMore()[0].firstChild.focus());
    this.refresh();
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  /** The positions of the one or two variants that are side by side. */
  get shown() {
    const { left, right } = this.form.elements;
    return [
      ...new Set([left?.value ?? this.book.left, right?.value ?? this.book.right].map(Number)),
    ];
  }

  refresh(candidates = this.searched()) {
    const shown = this.shown;
    const kept = (filter) => candidates.filter((entry) => FILTERS[filter](entry, shown));
    for (const radio of this.form.elements.filter) {
      radio.parentNode.querySelector("span").textContent = kept(radio.value).length.toLocaleString(
        "en",
      );
    }
    this.matches = kept(this.form.elements.filter.value);
    const heads = ["Case", ...shown.map((n) => this.book.variants[n])];
    this.find(".case-head").replaceChildren(...heads.map((name) => element("span", {}, name)));
    this.find(".case-rows").replaceChildren();
    this.showMore();
  }

  searched() {
    const { search, category } = this.form.elements;
    const inCategory = (entry) => !category?.value || entry.category === category.value;
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    return words.reduce(
      (entries, word) => this.having(word, entries),
      this.book.entries.filter(inCategory),
    );
  }

  having(word, entries) {
    this.lowered ??= this.book.texts.map((text) => text.toLowerCase());
    const hits = this.lowered.map((text) => text.includes(word));
    const inParts = (owner) => owner.parts?.some(([, text]) => hits[text]);
    const inTrial = (trial) =>
      inParts(trial) ||
      hits[trial.why] ||
      trial.outcome === word ||
      trial.checks?.some(([, , why]) => hits[why]);
    return entries.filter(
      (entry) =>
        `${entry.id} ${entry.category ?? ""}`.toLowerCase().includes(word) ||
        inParts(entry) ||
        this.shown.some((n) => entry.trials?.[n].some(inTrial)),
    );
  }

  showMore() {
    const list = this.find(".case-rows");
    const rows = this.matches
      .slice(list.children.length, list.children.length + PAGE)
      .map((e) => this.row(e));
    list.append(...rows);
    const [listed, all] = [list.children.length, this.matches.length];
    const tally = `${listed.toLocaleString("en")} of ${all.toLocaleString("en")} shown`;
    this.find("output").textContent = all ? tally : "No case matches.";
    this.find(".show-more").hidden = listed === all;
    return rows;
  }

  row(entry) {
    const shown = this.shown;
    const move = entry.moves[shown.at(-1)];
    const name = element(
      "span.case-name",
      {},
      element("strong", {}, entry.id),
      entry.category && element("span.aside", {}, entry.category),
      move && badge(move, MOVE_TONES[move]),
      entry.is_holdout && badge("holdout", "plain"),
      entry.left_out && badge("left out", "plain"),
    );
    const summary = element(
      "summary.case-line",
      {},
      name,
      shown.map((n) => marksOf(entry, n)),
    );
    const row = element(entry.left_out ? "details.case.withheld" : "details.case", {}, summary);
    row.addEventListener("toggle", () => row.append(caseDetail(this.book, entry, shown)), {
      once: true,
    });
    return row;
  }

  /** Follow a link from another panel: to a filter, or to a case, which is opened. */
  follow({ filter, entry, variant }) {
    const { left, right } = this.form.elements;
    this.form.reset();
    if (right && variant && variant !== left.value) right.value = variant;
    if (filter) this.form.elements.filter.value = filter;
    this.refresh();
    if (entry) this.open(this.book.entries[entry]);
  }

  open(entry) {
    const place = this.matches.indexOf(entry);
    const row = this.find(".case-rows").children[place] ?? this.only(entry);
    row.open = true;
    row.firstChild.focus({ preventScroll: true });
    requestAnimationFrame(() => row.scrollIntoView());
  }

  only(entry) {
    this.form.elements.search.value = entry.id;
    this.refresh([entry]);
    return this.find(".case");
  }
}

async function readBook({ type, textContent }) {
  if (type === "application/json") return JSON.parse(textContent);
  const packed = atob(textContent);
  const bytes = new Uint8Array(packed.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = packed.charCodeAt(n);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

const caseLists = new Map();
document.querySelectorAll(".cases").forEach(async (root) => {
  const book = await readBook(document.getElementById(root.dataset.book));
  caseLists.set(root.closest("section").id, new CaseList(root, book));
});

document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[data-entry], a[data-filter]");
  if (link) caseLists.get(link.hash.slice(1))?.follow(link.dataset);
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey)
    return;
  if (event.key === "/") focusSearch(event);
  if (event.key === "j" || event.key === "k") stepThroughCases(event.key === "j" ? 1 : -1);
});

function focusSearch(event) {
  const lists = [...document.querySelectorAll(".cases")];
  const nearest = lists.find((list) => list.getBoundingClientRect().bottom > 0) ?? lists.at(-1);
  nearest?.querySelector("[name=search]").focus();
  if (nearest) event.preventDefault();
}

function stepThroughCases(step) {
  const rows = [...document.querySelectorAll(".case")];
  rows[rows.indexOf(document.activeElement.closest(".case")) + step]?.firstChild.focus();
}
