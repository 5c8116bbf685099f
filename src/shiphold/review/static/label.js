import { ask, session } from "./api.js";
import { offshoots } from "./forms.js";
import { Labelling } from "./labelling.js";
import { save, unsaved } from "./outbox.js";
import { standard } from "./trial.js";

const LEADS = {
  all: "Did the agent do the right thing?",
  changed: "Only cases whose verdict moved. Did the agent do the right thing?",
  recheck: "The standard has changed since these were labelled.",
};

const pick = (item) => ({ trial: item.trial ?? item.shown.trial, chosen_by: item.chosen_by });

export function labelPage(root) {
  return new Labelling(root, {
    title: "Label",
    lead: LEADS[session.scope],
    done: "New runs bring new trials, and so do the labels of other people.",
    fetch: (held, most) => ask("next", { held: [...held, ...unsaved("label")].map(pick), most }),
    save: (item, passed, note) => save("label", item.shown.trial, { ...pick(item), passed, note }),
    aside: ({ shown }) => [standard(shown), offshoots(shown)],
  }).start();
}
