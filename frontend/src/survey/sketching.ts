/** Drawing on a map, by pointer or by keyboard. */

import { type Coordinate, rotate } from "ol/coordinate";
import type Feature from "ol/Feature";
import Draw from "ol/interaction/Draw";
import { PIN, type Viewer } from "./viewer";

export const SKETCH = {
  "stroke-color": "#ffb000",
  "stroke-width": 3,
  "fill-color": "#ffb00033",
  ...PIN,
  "circle-fill-color": "#ffb000",
};
const NUDGES: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

export const fieldOf = (form: HTMLElement, name: string) =>
  form.querySelector(`[name="${name}"], [name$="-${name}"]`) as HTMLInputElement;

/** Arrows move the map under its crosshair, and the space bar sets a point there. */
export function crosshair(viewer: Viewer, set: (place: Coordinate) => void, signal?: AbortSignal) {
  const onKey = (event: KeyboardEvent) => {
    const [x = 0, y = 0] = viewer.view.getCenter() ?? [];
    const nudge = NUDGES[event.key];
    if (event.target !== viewer.element || (!nudge && event.key !== " ")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!nudge) return set([x, y]);
    const [across = 0, up = 0] = rotate([...nudge], viewer.view.getRotation());
    const step = event.shiftKey ? 16 : 2;
    viewer.view.setCenter([x + step * across, y + step * up]);
  };
  viewer.element.addEventListener("keydown", onKey, { capture: true, signal });
}

/** Enter ends a shape, and Escape gives it up. It returns what stops the drawing. */
export function sketch(
  viewer: Viewer,
  type: "Point" | "LineString" | "Polygon",
  drew: (feature: Feature) => void,
): () => void {
  const draw = new Draw({ type, maxPoints: type === "LineString" ? 2 : undefined });
  const stopped = new AbortController();
  const { signal } = stopped;
  draw.on("drawend", ({ feature }) => drew(feature));
  crosshair(viewer, (place) => draw.appendCoordinates([place]), signal);
  const onKey = ({ key, target }: KeyboardEvent) => {
    if (key === "Escape") draw.abortDrawing();
    if (key === "Enter" && target === viewer.element) draw.finishDrawing();
  };
  document.addEventListener("keydown", onKey, { signal });
  viewer.map.addInteraction(draw);
  viewer.element.classList.add("drawing");
  return () => {
    stopped.abort();
    viewer.map.removeInteraction(draw);
    viewer.element.classList.remove("drawing");
  };
}
