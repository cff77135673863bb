/** The deck's outline, and the figures that the server lays over it. */

import type { Coordinate } from "ol/coordinate";
import Feature from "ol/Feature";
import MultiPolygon from "ol/geom/MultiPolygon";
import Point from "ol/geom/Point";
import { flipped, HALO, type Viewer } from "../survey/viewer";

export type Rings = Coordinate[][][];

export interface Figure {
  shape: Rings | Coordinate;
  label: string;
  fill: string;
  line: string;
}

export interface DeckSetup {
  outline: Rings;
  figures: Figure[];
  to_stations: [number, number, number, number, number, number];
}

export const deckOf = (viewer: Viewer) => viewer.setup as unknown as DeckSetup;

export const polygons = (rings: Rings) =>
  new MultiPolygon(rings.map((part) => part.map((ring) => ring.map(flipped))));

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
        style: { "fill-color": fill, "stroke-color": line, "stroke-width": 1.5, ...LABEL },
      },
    ],
    true,
  );
  for (const { shape, label, fill, line } of all) {
    const isPoint = typeof shape[0] === "number";
    source.addFeature(
      new Feature({
        geometry: isPoint ? new Point(flipped(shape as Coordinate)) : polygons(shape as Rings),
        label,
        fill: fill ? `${fill}${isPoint ? "" : "d0"}` : "#00000000",
        line: line || "#00000000",
      }),
    );
  }
}
