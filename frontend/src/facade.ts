/** The page on which a facade is traced or drawn. */

import "ol/ol.css";
import { offerProposals, showMatches } from "./facade/asking";
import { Editor, type ToolName } from "./facade/editor";
import { connectFields } from "./facade/fields";
import { Hands } from "./facade/hands";
import { Saver } from "./facade/saver";
import { Stage } from "./facade/stage";
import { Sheet } from "./facade/tracing";
import { byId } from "./page";

const setup = JSON.parse(byId("setup").textContent);
const sheet = new Sheet(setup.tracing);
const saver = new Saver(sheet, `/api/queries/${setup.id}/tracing/`, setup.revision, setup.stamp);
const editor = new Editor(sheet, new Stage(byId("map"), setup.photo), setup.photo);
new Hands(editor);
connectFields(editor);
showMatches(sheet, saver, setup.id);
if (setup.photo) offerProposals(sheet, saver, setup.id);

function travel(way: "undo" | "redo"): void {
  editor.tool.pending = [];
  sheet[way]();
}

/** The button that was pressed is hidden with its step, so the focus goes to the picture. */
function goOn(step: ToolName): void {
  editor.choose(step);
  byId("map").focus({ preventScroll: true });
}

const BUTTONS: Record<string, () => void> = {
  undo: () => travel("undo"),
  redo: () => travel("redo"),
  fit: () => editor.frame(),
  finish: () => editor.tool.finish(),
  straighten: () => goOn("outline"),
  "to-openings": () => goOn("openings"),
  "to-cracks": () => goOn("cracks"),
  gable() {
    editor.tools.outline.addGable();
    editor.frame();
  },
  plain() {
    editor.tool.finish();
    sheet.tracing.outline_m = null;
    sheet.commit();
  },
};
for (const [id, act] of Object.entries(BUTTONS)) {
  byId(id).addEventListener("click", () => {
    act();
    editor.draw();
  });
}

byId("tools").addEventListener("change", ({ target }) =>
  editor.choose((target as HTMLInputElement).value as ToolName),
);

const side = byId<HTMLSelectElement>("side");
const showSide = () => {
  side.value = sheet.tracing.inside ? "inside" : "outside";
};
showSide();
sheet.addEventListener("change", showSide);
side.addEventListener("change", () => {
  sheet.tracing.inside = side.value === "inside";
  sheet.commit();
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
  event.preventDefault();
  travel(key === "y" || event.shiftKey ? "redo" : "undo");
});

// The answer would be that of an earlier drawing, so the link waits for the save.
byId<HTMLAnchorElement>("done").addEventListener("click", (event) => {
  if (saver.saved) return;
  event.preventDefault();
  editor.complain("The answer opens once the drawing is saved.");
  saver.addEventListener("saved", () => saver.saved && byId("done").click());
});
