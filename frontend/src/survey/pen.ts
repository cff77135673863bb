/** Drawing lines in one patch, by pointer or by keyboard, and showing those not yet saved. */

import type { Coordinate } from "ol/coordinate";
import { buffer, containsCoordinate, type Extent } from "ol/extent";
import Feature from "ol/Feature";
import LineString from "ol/geom/LineString";
import Polygon, { fromExtent } from "ol/geom/Polygon";
import Draw from "ol/interaction/Draw";
import type VectorSource from "ol/source/Vector";
import Stroke from "ol/style/Stroke";
import Style from "ol/style/Style";
import type { Edit, Patch } from "./edits";
import { crosshair } from "./sketching";
import { flipped, type Viewer } from "./viewer";

const REACH_PX = 24;

export interface Hand {
  /** What a line drawn now would do. */
  edit(): Edit;
  drew(edit: Edit): void;
  /** A click well outside the patch. */
  pointed(place: Coordinate): void;
}

export class Pen {
  private readonly shade: VectorSource;
  private readonly unsaved: VectorSource;
  private readonly draw: Draw;
  private extent: Extent | undefined;
  private drawing = false;
  private start: Coordinate | undefined;

  constructor(
    private readonly viewer: Viewer,
    private readonly hand: Hand,
  ) {
    const look = (edit: Edit, resolution: number) => {
      const color = edit.action === "draw" ? "#00d9a3b0" : "#d55e00b0";
      return new Style({ stroke: new Stroke({ color, width: (edit.width_px ?? 1) / resolution }) });
    };
    this.unsaved = viewer.addShapes((line, resolution) => look(line.get("edit"), resolution));
    this.shade = viewer.addShapes({ "fill-color": "#00000070", "stroke-color": "#fff" });
    const near = (place: Coordinate) =>
      Boolean(this.extent && containsCoordinate(buffer(this.extent, REACH_PX), place));
    this.draw = new Draw({
      type: "LineString",
      maxPoints: 2,
      snapTolerance: 2,
      condition: ({ coordinate, originalEvent }) =>
        !originalEvent.shiftKey && (this.drawing || near(coordinate)),
      style: (_, resolution) => look(hand.edit(), resolution),
    });
    this.draw.on(["drawstart", "drawend", "drawabort"], ({ type }) => {
      this.drawing = type === "drawstart";
    });
    this.draw.on("drawend", ({ feature }) => {
      const line = feature.getGeometry() as LineString;
      this.finish((line.simplify(0.3) as LineString).getCoordinates());
    });
    viewer.map.addInteraction(this.draw);
    let wasDrawing = false;
    viewer.element.addEventListener("pointerdown", () => {
      wasDrawing = this.drawing;
    });
    viewer.map.on("click", ({ coordinate }) => {
      if (!wasDrawing && !near(coordinate)) hand.pointed(coordinate);
    });
    crosshair(viewer, (place) => this.setEnd(place));
  }

  frame(patch: Patch | undefined): void {
    this.abort();
    this.shade.clear();
    this.extent = patch && [patch.box[1], -patch.box[2], patch.box[3], -patch.box[0]];
    if (!this.extent) return;
    const rings = [buffer(this.viewer.extent, 1), this.extent].map(
      (extent) => fromExtent(extent).getCoordinates()[0] ?? [],
    );
    this.shade.addFeature(new Feature(new Polygon(rings)));
    this.viewer.view.fit(this.extent, { padding: [44, 28, 20, 28], minResolution: 0.4 });
  }

  showUnsaved(edits: Edit[]): void {
    this.unsaved.clear();
    for (const edit of edits) {
      const geometry = edit.points && new LineString(edit.points.map(flipped));
      if (geometry) this.unsaved.addFeature(new Feature({ geometry, edit }));
    }
  }

  abort(): void {
    this.draw.abortDrawing();
    this.start = undefined;
  }

  private finish(line: Coordinate[]): void {
    const points = line.map((place) => flipped(place).map((value) => Math.round(value * 10) / 10));
    this.hand.drew({ ...this.hand.edit(), points });
  }

  private setEnd([x = 0, y = 0]: Coordinate): void {
    if (this.start) {
      this.finish([this.start, [x, y]]);
      this.start = undefined;
    } else {
      this.start = [x, y];
      const geometry = new LineString([this.start, [x + 0.1, y]]);
      this.unsaved.addFeature(new Feature({ geometry, edit: this.hand.edit() }));
    }
  }
}
