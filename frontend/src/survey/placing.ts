/** Filling in the forms for a zone and for a marked place from the map. */

import Feature from "ol/Feature";
import Point from "ol/geom/Point";
import type Polygon from "ol/geom/Polygon";
import { fieldOf as field, SKETCH, sketch } from "./sketching";
import { flipped, type Viewer } from "./viewer";

export function drawZones(viewer: Viewer, form: HTMLElement): void {
  const outline = field(form, "outline");
  const source = viewer.addShapes(SKETCH);
  const forget = () => {
    source.clear();
    outline.value = "";
  };
  sketch(viewer, "Polygon", (feature) => {
    const [corners = []] = (feature.getGeometry() as Polygon).getCoordinates();
    forget();
    source.addFeature(feature);
    outline.value = JSON.stringify(corners.map((corner) => flipped(corner).map(Math.round)));
    field(form, "from_m").value = field(form, "to_m").value = "";
    field(form, "name").focus({ preventScroll: true });
  });
  for (const name of ["from_m", "to_m"]) field(form, name).addEventListener("input", forget);
}

export function pickMarks(viewer: Viewer, form: HTMLElement): void {
  const source = viewer.addShapes(SKETCH);
  viewer.map.on("click", ({ coordinate }) => {
    const [x, y] = flipped(coordinate);
    const across = viewer.setup.top_m - y * viewer.setup.pixel_m;
    source.clear();
    source.addFeature(new Feature(new Point(coordinate)));
    field(form, "chainage_m").value = viewer.chainageAt(x).toFixed(2);
    field(form, "side").value = across > 0 ? "1" : "-1";
    field(form, "from_crown_m").value = Math.abs(across).toFixed(2);
    field(form, "note").focus({ preventScroll: true });
  });
}
