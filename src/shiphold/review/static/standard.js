import { ask } from "./api.js";
import { button, h, masthead, nothing, panel, toast } from "./dom.js";
import { proposeRule } from "./forms.js";

const scope = ({ categories = [] }) => categories.join(", ") || "Every category";

export async function standardPage(root) {
  const { rules, proposals } = await ask("standard");
  const again = () => standardPage(root);

  const decide = (id, accept) => async () => {
    await ask("decide", { id, accept });
    toast("good", accept ? "The rule is in the standard." : "Declined.");
    await again();
  };
  const proposal = ({ id, text, by, ...rest }) =>
    h("div.entry", h("div", h("p", text), h("p.aside", `${scope(rest)} · proposed by ${by}`)),
      h("div.row", button(".quiet", "Decline", null, decide(id, false)),
        button("", "Accept", null, decide(id, true))));
  const rule = (each) =>
    h("div.entry", h("div", h("p", each.text), h("p.aside", scope(each))), h("code", each.id));

  const propose = button(".primary", "Propose a rule", "r", () => proposeRule(null, again));
  root.replaceChildren(
    masthead("Standard", "The rules that every labeller applies.", h("div.tally", propose)),
    proposals.length ? panel("Proposed", h("div.card", proposals.map(proposal))) : "",
    rules.length ? panel("In force", h("div.card", rules.map(rule)))
      : nothing("plain", "No rules yet", "When rulings show a pattern, write it down as a rule."),
  );
}
