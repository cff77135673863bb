/** Confirming, rejecting and redrawing a deck's defects, by pointer or by key. */

import Feature from "ol/Feature";
import Polygon from "ol/geom/Polygon";
import { byId, say } from "../page";
import { showSaving } from "../survey/saving";
import { SKETCH, sketch } from "../survey/sketching";
import { flipped, remember, remembered, type Viewer } from "../survey/viewer";
import { DefectList } from "./list";
import { type Defect, type Ruling, Rulings } from "./rulings";

const HOW_TO_DRAW =
  "Click round it and back to the first corner. By keyboard, move the map with Shift and the arrows, press " +
  "the space bar at each corner, and then Enter. Escape gives up.";

export function reviewDefects(viewer: Viewer, panel: HTMLElement): void {
  const found: Defect[] = JSON.parse(byId("found").textContent);
  const list = new DefectList(viewer, found, choose);
  const unsaved = viewer.addShapes(SKETCH);
  const { store = "", api = "" } = panel.dataset;
  const rulings = new Rulings(store, api, saved, (state, reason) => {
    showSaving(state);
    if (state === "saved") say(byId("notice"), reason ?? "");
    const outlines = rulings.waiting().flatMap(({ outline }) => (outline ? [outline] : []));
    unsaved.clear();
    unsaved.addFeatures(outlines.map((ring) => new Feature(new Polygon([ring.map(flipped)]))));
  });
  /** While an outline is being drawn, this stops it. */
  let drawing: (() => void) | undefined;

  function choose(defect: Defect | undefined, from?: "map" | "list"): void {
    if (!defect) return;
    stopDrawing();
    list.mark(defect);
    if (from !== "map") list.zoomTo(defect);
    remember("defect", String(defect.id));
    describe();
  }

  function describe(): void {
    const defect = list.chosen;
    if (!defect) return;
    const seconded = defect.seconded && `The classical method marks ${defect.seconded} of it.`;
    byId("chosen").textContent = defect.name;
    byId("about").textContent = `${defect.place}. ${seconded}\n${defect.standing}.`;
    byId("actions").hidden = false;
    byId<HTMLButtonElement>("undo").disabled = defect.state === "proposed";
  }

  function saved(defect: Defect, { action }: Ruling): void {
    list.update(defect);
    if (action === "draw" && !drawing) choose(defect, "map");
    if (!drawing) describe();
    document.body.dispatchEvent(new Event("ruled"));
  }

  function rule(action: Ruling["action"], outline?: number[][]): void {
    const defect = action === "draw" ? undefined : list.chosen;
    if (defect || outline) rulings.add({ action, defect: defect?.id, base: defect?.base, outline });
  }

  function startDrawing(action: "draw" | "redraw"): void {
    stopDrawing();
    if (action === "redraw" && !list.chosen) return;
    byId("about").textContent = HOW_TO_DRAW;
    viewer.element.focus({ preventScroll: true });
    drawing = sketch(viewer, "Polygon", (feature) => {
      const [ring = []] = (feature.getGeometry() as Polygon).getCoordinates();
      rule(action, ring.map(flipped));
      setTimeout(stopDrawing); // After the click that ended it, which would choose another.
    });
  }

  function stopDrawing(): void {
    drawing?.();
    drawing = undefined;
    describe();
  }

  const actions: Record<string, () => void> = {
    confirm: () => rule("confirm"),
    reject: () => rule("reject"),
    undo: () => rule("undo"),
    redraw: () => startDrawing("redraw"),
    draw: () => startDrawing("draw"),
    next: () => choose(list.next()),
  };
  for (const [id, act] of Object.entries(actions)) byId(id).addEventListener("click", act);
  document.addEventListener("keydown", (event) => {
    const typing = (event.target as Element).matches("select, input");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (event.key === "Escape") stopDrawing();
    if (drawing) return;
    const key = CSS.escape(event.key.toLowerCase());
    panel.querySelector<HTMLElement>(`[aria-keyshortcuts="${key}"]`)?.click();
  });
  viewer.map.on("click", ({ coordinate }) => void (drawing || choose(list.at(coordinate), "map")));
  // A finished job reloads the page, which must wait for a drawing.
  document.addEventListener("htmx:before:request", (event) => {
    if (drawing && event.detail.ctx.sourceElement.id === "progress") event.preventDefault();
  });
  choose(
    found.find(({ id }) => String(id) === remembered("defect")),
    "map",
  );
  void rulings.run();
}
