/** A deck's map, and a second one that moves with it. */

import { byId } from "../page";
import { connectPanel } from "../survey/panel";
import { showValues } from "../survey/readout";
import { Viewer } from "../survey/viewer";
import { showFigures } from "./shapes";

export function showDeck(viewer: Viewer): void {
  showFigures(viewer);
  if (!byId("second")) return;
  const second = new Viewer(byId("second"), viewer.setup, viewer.view);
  showFigures(second);
  connectPanel(second, byId("others"));
  showValues(second, byId("readout"));
}
