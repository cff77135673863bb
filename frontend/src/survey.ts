/** Every page that shows a survey's map. Each part starts if the page has a place for it. */

import "ol/ol.css";
import "./styles/deck.css";
import { showDeck } from "./deck/page";
import { reviewDefects } from "./deck/review";
import { connectTools } from "./deck/tools";
import { byId } from "./page";
import { connectPanel } from "./survey/panel";
import { drawZones, pickMarks } from "./survey/placing";
import { showValues } from "./survey/readout";
import { startReview } from "./survey/review";
import { showRuler } from "./survey/ruler";
import { linkStrip } from "./survey/strip";
import { Viewer } from "./survey/viewer";

const viewer = new Viewer(byId("map"), JSON.parse(byId("setup").textContent));
const parts = {
  layers: connectPanel,
  readout: showValues,
  ruler: showRuler,
  strip: linkStrip,
  zone: drawZones,
  mark: pickMarks,
  review: startReview,
  deck: showDeck,
  defects: reviewDefects,
  forms: connectTools,
};
for (const [id, start] of Object.entries(parts)) if (byId(id)) start(viewer, byId(id));
