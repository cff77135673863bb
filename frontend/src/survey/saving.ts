/** The tag that says whether the server has a reviewer's work. */

import { byId } from "../page";

const STATES = {
  saved: ["Saved", "good"],
  saving: ["Saving", "fair"],
  offline: ["Offline: kept in this browser", "bad"],
  "signed-out": ["Signed out: kept in this browser", "bad"],
  conflict: ["Not saved", "bad"],
};

export type Saving = keyof typeof STATES;

export function showSaving(state: Saving): void {
  const [text, tone] = STATES[state];
  Object.assign(byId("saving"), { textContent: text, className: `tag ${tone}` });
}
