/** The deck's outline, and the figures that the server lays over it. */

import Feature from "ol/Feature";
import WKT from "ol/format/WKT";
import type SimpleGeometry from "ol/geom/SimpleGeometry";
import { HALO, type Viewer } from "../survey/viewer";

export interface Figure {
  shape: string;
  label: string;
  fill: string;
  line: string;
}

export interface DeckSetup {
  outline: string;
  figures: Figure[];
  to_stations: [number, number, number, number, number, number];
}

export const deckOf = (viewer: Viewer) => viewer.setup as unknown as DeckSetup;

/** From WKT in the mosaic's pixels. */
export function onMap(shape: string): SimpleGeometry {
  const geometry = new WKT().readGeometry(shape) as SimpleGeometry;
  geometry.scale(1, -1, [0, 0]);
  return geometry;
}

export const LABEL = { "text-value": ["get", "label"], "text-font": "600 12px system-ui", ...HALO };

export function showFigures(viewer: Viewer): void {
  const { outline, figures } = deckOf(viewer);
  const all = [{ shape: outline, label: "", fill: "", line: "#ffffff" }, ...figures];
  const [fill, line] = [
    ["get", "fill"],
    ["get", "line"],
  ];
  const dot = { "circle-radius": 5, "circle-fill-color": fill, "circle-stroke-color": line };
  const source = viewer.addShapes(
    [
      {
        filter: ["==", ["geometry-type"], "Point"],
        style: {
          ...dot,
          "circle-stroke-width": 1,
          "circle-declutter-mode": "none",
          ...LABEL,
          "text-offset-y": -13,
        },
      },
      {
        else: true,
        style: [
          { "fill-color": fill, "stroke-color": ["get", "casing"], "stroke-width": 3.5 },
          { "stroke-color": line, "stroke-width": 1.75, ...LABEL },
        ],
      },
    ],
    true,
  );
  for (const { shape, label, fill, line } of all) {
    const geometry = onMap(shape);
    const isPoint = geometry.getType() === "Point";
    source.addFeature(
      new Feature({
        geometry,
        label,
        fill: fill ? `${fill}${isPoint ? "" : "d0"}` : "#00000000",
        line: line || "#00000000",
        casing: line ? "#000000a0" : "#00000000",
      }),
    );
  }
}
