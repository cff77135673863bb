/** The defects, in a table and on the maps at once. */

import Feature from "ol/Feature";
import type VectorSource from "ol/source/Vector";
import { byId } from "../page";
import type { Viewer } from "../survey/viewer";
import type { Defect } from "./rulings";
import { LABEL, onMap } from "./shapes";

const MOST_ROWS = 300;
const COLOURS = ["proposed", "#ffffff", "confirmed", "#00d9a3", "#8a8f98"];
const WIDTH = ["case", ["get", "chosen"], 3.5, 1.25];
const LOOK = [
  { "stroke-color": "#000000", "stroke-width": ["+", WIDTH, 1.5], "fill-color": "#00000001" },
  { "stroke-color": ["match", ["get", "state"], ...COLOURS], "stroke-width": WIDTH, ...LABEL },
];

export class DefectList {
  chosen: Defect | undefined;
  private readonly defects = new Map<number, Defect>();
  private sortedBy = "";
  private readonly source: VectorSource;
  private readonly order = byId<HTMLSelectElement>("order");

  constructor(
    private readonly viewer: Viewer,
    defects: Defect[],
    private readonly choose: (defect: Defect, from: "map" | "list") => void,
  ) {
    this.source = viewer.addShapes(LOOK);
    for (const defect of defects) this.place(defect);
    this.order.addEventListener("change", () => this.list());
    this.list();
  }

  at(coordinate: number[]): Defect | undefined {
    const [feature] = this.source.getFeaturesAtCoordinate(coordinate);
    return feature && this.defects.get(feature.getId() as number);
  }

  update(defect: Defect): void {
    if (this.chosen?.id === defect.id) this.chosen = defect;
    this.place(defect);
    this.list();
  }

  mark(defect: Defect): void {
    const before = this.chosen;
    this.chosen = defect;
    for (const changed of [before, defect]) if (changed) this.place(changed);
    this.list();
  }

  zoomTo(defect: Defect): void {
    const near = { minResolution: Math.min(0.6, this.viewer.view.getResolution() ?? 1) };
    this.viewer.view.fit(onMap(defect.shape), { padding: [40, 40, 40, 40], ...near });
  }

  /** The next in the list's order that nobody has ruled on. */
  next(): Defect | undefined {
    const all = this.inOrder();
    const from = all.findIndex(({ id }) => id === this.chosen?.id) + 1;
    return [...all.slice(from), ...all.slice(0, from)].find(({ state }) => state === "proposed");
  }

  private place(defect: Defect): void {
    const [old, chosen] = [this.source.getFeatureById(defect.id), this.chosen?.id === defect.id];
    const feature = new Feature({ geometry: onMap(defect.shape), state: defect.state, chosen });
    feature.setProperties({ label: defect.name });
    feature.setId(defect.id);
    if (old) this.source.removeFeature(old);
    this.source.addFeature(feature);
    this.defects.set(defect.id, defect);
  }

  /** A ruling changes a defect's area, but must not move it under the reviewer's hand. */
  private inOrder(): Defect[] {
    const key = this.order.value as "percent" | "doubt" | "number";
    const all = [...this.defects.values()];
    if (this.sortedBy !== key) {
      all.sort((a, b) => (key === "number" ? a.number - b.number : b[key] - a[key]));
      this.defects.clear();
      for (const defect of all) this.defects.set(defect.id, defect);
      this.sortedBy = key;
    }
    return all;
  }

  private list(): void {
    const all = this.inOrder();
    const at = all.findIndex(({ id }) => id === this.chosen?.id);
    const first = Math.max(0, Math.min(at - MOST_ROWS / 2, all.length - MOST_ROWS));
    const body = byId("rows");
    const hadFocus = body.contains(document.activeElement);
    body.replaceChildren(...all.slice(first, first + MOST_ROWS).map((defect) => this.row(defect)));
    const current = body.querySelector<HTMLElement>("[aria-current]");
    const frame = body.closest(".scroll") as HTMLElement;
    if (current) frame.scrollTop = current.offsetTop - frame.clientHeight / 2;
    if (hadFocus) current?.querySelector("button")?.focus({ preventScroll: true });
    const left = all.filter(({ state }) => state === "proposed").length;
    const shown = all.length > MOST_ROWS ? ` ${MOST_ROWS} are listed at a time.` : "";
    byId("counted").textContent = `${left} of ${all.length} not reviewed.${shown}`;
  }

  private row(defect: Defect): HTMLElement {
    const template = byId<HTMLTemplateElement>("row").content.firstElementChild;
    const row = template?.cloneNode(true) as HTMLTableRowElement;
    const button = row.querySelector("button") as HTMLElement;
    button.textContent = defect.name;
    button.ariaLabel = `${defect.name}, ${defect.state}`;
    button.classList.add(defect.state);
    const size = defect.state === "rejected" ? "Rejected" : defect.size;
    [size, defect.contrast, defect.confidence].forEach((text, column) => {
      row.cells[column + 1]?.append(text);
    });
    if (defect.id === this.chosen?.id) row.ariaCurrent = "true";
    row.addEventListener("click", () => this.choose(defect, "list"));
    return row;
  }
}
