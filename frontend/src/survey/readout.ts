/** The values under the pointer, or in the middle of the map while it is moved by keyboard. */

import type { Coordinate } from "ol/coordinate";
import { containsCoordinate } from "ol/extent";
import { flipped, type Viewer } from "./viewer";

const PAUSE_MS = 60;
const FIGURES: [name: string, title: string, digits: number, unit?: string][] = [
  ["probability", "Probability", 2],
  ["depth_mm", "Depth", 1, " mm"],
  ["deformation_mm", "Deformation", 0, " mm"],
  ["block", "Block", 0],
  ["face_loss_mm", "Face loss", 0, " mm"],
  ["risk", "Risk", 2],
  ["mcd", "MCD", 2],
  ["tta", "TTA", 2],
  ["mcd_avc", "MCD AVC", 3],
  ["tta_avc", "TTA AVC", 3],
];

const figure = (value = 0, digits = 2) =>
  value
    .toLocaleString("en", {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      signDisplay: "negative",
      useGrouping: digits > 0,
    })
    .replace("-", "\u2212");

function where(values: Record<string, number>): string[] {
  if (!values.unit) {
    const crown = `${figure(values.from_crown_m)} m from the crown, ${values.side}`;
    return [`Chainage ${figure(values.chainage_m)} m`, crown];
  }
  return [
    `Station ${figure(values.station)}, offset ${figure(values.offset)} ${values.unit}`,
    ...("temperature_c" in values ? [`${figure(values.temperature_c)} \u00b0C`] : []),
    ...("grey_level" in values ? [`Grey level ${values.grey_level}`] : []),
  ];
}

function described(values: Record<string, number>): string {
  const figures = FIGURES.filter(([name]) => name in values).map(
    ([name, title, digits, unit = ""]) =>
      `${title} ${figure(values[name], digits)}${unit}`.replaceAll(" ", "\u00a0"),
  );
  return [...where(values), ...(values.assessed ? figures : ["Not assessed"])].join("  \u00b7  ");
}

export function showValues(viewer: Viewer, readout: HTMLElement): void {
  let timer = 0;
  let asking: AbortController | undefined;

  function ask(place: Coordinate): void {
    clearTimeout(timer);
    asking?.abort();
    if (!containsCoordinate(viewer.extent, place)) return;
    timer = setTimeout(async () => {
      asking = new AbortController();
      const [x, y] = flipped(place);
      const path = `${viewer.setup.values}?x=${x}&y=${y}`;
      const options = { signal: asking.signal, headers: { Prefer: "respond-async" } };
      const response = await fetch(path, options).catch(() => null);
      const values = response?.ok && (await response.json().catch(() => null));
      if (values) readout.textContent = described(values);
    }, PAUSE_MS);
  }

  viewer.map.on("pointermove", (event) => void (event.dragging || ask(event.coordinate)));
  viewer.map.on("click", (event) => ask(event.coordinate));
  viewer.map.on("moveend", () => {
    if (viewer.element.matches(":focus-visible")) ask(viewer.view.getCenter() ?? []);
  });
  if (readout.dataset.opens !== undefined) {
    viewer.map.on("dblclick", ({ coordinate }) => {
      location.assign(
        `${viewer.setup.review}#open=${flipped(coordinate).map(Math.floor).join("_")}`,
      );
    });
  }
}
