/** Fills in the open form from what is drawn on the map. */

import Feature from "ol/Feature";
import type LineString from "ol/geom/LineString";
import type MultiPolygon from "ol/geom/MultiPolygon";
import type Point from "ol/geom/Point";
import Polygon from "ol/geom/Polygon";
import Modify from "ol/interaction/Modify";
import { fieldOf, SKETCH, sketch } from "../survey/sketching";
import { flipped, type Viewer } from "../survey/viewer";
import { deckOf, onMap } from "./shapes";

type Draws = "Point" | "LineString" | "Polygon" | "Outline";

const PLACE_FIELDS = ["start", "end", "left", "right", "station", "offset"]
  .map((name) => `[name$="-${name}"]`)
  .join();

export function connectTools(viewer: Viewer, tools: HTMLElement): void {
  const source = viewer.addShapes(SKETCH);
  let stop = () => {};
  let [form, draws]: [HTMLFormElement | null, Draws?] = [null];

  const numbers = () => [...(form?.querySelectorAll<HTMLInputElement>(PLACE_FIELDS) ?? [])];

  function fill(): void {
    const shapes = source.getFeatures().map((feature) => feature.getGeometry());
    if (!form) return;
    for (const field of numbers()) field.value = "";
    if (draws === "Point") {
      const [x, y] = flipped((shapes[0] as Point).getCoordinates());
      const [a, b, c, d, e, f] = deckOf(viewer).to_stations;
      fieldOf(form, "station").value = (a * x + b * y + c).toFixed(2);
      fieldOf(form, "offset").value = (d * x + e * y + f).toFixed(2);
      return;
    }
    const rings = shapes.map((shape) =>
      shape instanceof Polygon ? shape.getCoordinates()[0] : (shape as LineString).getCoordinates(),
    );
    fieldOf(form, "drawn").value = JSON.stringify(rings.map((ring) => ring?.map(flipped)));
  }

  function forget(): void {
    source.clear();
    if (form) fieldOf(form, "drawn").value = "";
  }

  /** What was drawn comes back with a form that the server has refused. */
  function restore(): void {
    const sent = JSON.parse((form && fieldOf(form, "drawn").value) || "null");
    const outline = (onMap(deckOf(viewer).outline) as MultiPolygon).getCoordinates();
    const rings: number[][][] =
      sent?.map((ring: number[][]) => ring.map(flipped)) ??
      (draws === "Outline" ? outline.map(([shell]) => shell) : []);
    source.addFeatures(rings.map((ring) => new Feature(new Polygon([ring]))));
  }

  function take(): void {
    stop();
    source.clear();
    form = tools.querySelector("details[open] form[data-draws]");
    draws = form ? ((new FormData(form).get("draws") ?? form.dataset.draws) as Draws) : undefined;
    if (!form || !draws) return;
    for (const part of form.querySelectorAll<HTMLElement>("[data-for]")) {
      part.hidden = part.dataset.for !== draws;
    }
    restore();
    const stopDrawing = sketch(viewer, draws === "Outline" ? "Polygon" : draws, (feature) => {
      source.clear();
      source.addFeature(feature);
      fill();
    });
    const modify = new Modify({ source });
    modify.on("modifyend", fill);
    viewer.map.addInteraction(modify);
    stop = () => {
      stopDrawing();
      viewer.map.removeInteraction(modify);
    };
  }

  tools.addEventListener("toggle", take, { capture: true });
  tools.addEventListener("input", ({ target }) => {
    const field = target as HTMLInputElement;
    if (field.matches(PLACE_FIELDS)) forget();
    if (field.name !== "draws") return;
    forget();
    for (const other of numbers()) other.value = "";
    take();
  });
  take();
}
