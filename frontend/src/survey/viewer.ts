/** A survey's tiled map. The map's x is a pixel's column, and its y is minus the row. */

import { defaults as usualControls } from "ol/control/defaults";
import ScaleLine from "ol/control/ScaleLine";
import type { Coordinate } from "ol/coordinate";
import type { Extent } from "ol/extent";
import Feature from "ol/Feature";
import MultiPoint from "ol/geom/MultiPoint";
import Point from "ol/geom/Point";
import Polygon from "ol/geom/Polygon";
import { defaults as usualInteractions } from "ol/interaction/defaults";
import TileLayer from "ol/layer/Tile";
import VectorLayer from "ol/layer/Vector";
import OpenLayersMap from "ol/Map";
import Projection from "ol/proj/Projection";
import ImageTile from "ol/source/ImageTile";
import VectorSource from "ol/source/Vector";
import type { FlatStyleLike } from "ol/style/flat";
import type { StyleLike } from "ol/style/Style";
import type Tile from "ol/Tile";
import TileGrid from "ol/tilegrid/TileGrid";
import View from "ol/View";

export interface Setup {
  id: number;
  shape: [number, number];
  pixel_m: number;
  base: string;
  values: string;
  feet?: boolean;
  rotation?: number;
  /** Two opposite corners. */
  first_view?: Coordinate[];
  start_m: number;
  top_m: number;
  tile_px: number;
  tiles: string;
  review: string;
  stamp: string;
  zones?: { name: string; outline: Coordinate[] }[];
  marks?: { x: number; y: number }[];
}

/** From a pixel's column and row to the map, or back. */
export const flipped = ([x = 0, y = 0]: Coordinate): [number, number] => [x, -y];

const CLOSEST = 1 / 12;
const LONGEST_PAUSE_MS = 8000;
const COARSEST_JOINTS = 6;
export const HALO = {
  "text-fill-color": "#fff",
  "text-stroke-color": "#000",
  "text-stroke-width": 3,
};

export class Viewer {
  readonly map: OpenLayersMap;
  readonly view: View;
  readonly extent: Extent;
  readonly joints = new TileLayer({ opacity: 0.65, maxResolution: COARSEST_JOINTS });
  readonly overlay = new TileLayer();
  private readonly projection: Projection;
  private readonly grid: TileGrid;

  constructor(
    readonly element: HTMLElement,
    readonly setup: Setup,
    follows?: View,
  ) {
    const [rows, columns] = setup.shape;
    const extent = [0, -rows, columns, 0];
    const levels = 1 + Math.max(0, Math.ceil(Math.log2(Math.max(rows, columns) / setup.tile_px)));
    const resolutions = Array.from({ length: levels }, (_, z) => 2 ** (levels - 1 - z));
    this.extent = extent;
    this.grid = new TileGrid({ extent, origin: [0, 0], resolutions, tileSize: setup.tile_px });
    this.projection =
      follows?.getProjection() ??
      new Projection({
        code: "survey",
        units: "pixels",
        extent,
        metersPerUnit: setup.pixel_m || 1,
        getPointResolution: (resolution) => resolution,
      });
    this.view =
      follows ??
      new View({
        projection: this.projection,
        extent,
        constrainOnlyCenter: true,
        rotation: setup.rotation,
        constrainRotation: false,
        minResolution: CLOSEST,
        maxResolution: Math.max(4, 2 ** levels),
      });
    const base = new TileLayer({ source: this.tiles(setup.base), preload: 2, extent });
    const scale = setup.pixel_m
      ? [new ScaleLine({ units: setup.feet ? "imperial" : "metric" })]
      : [];
    const steady = { altShiftDragRotate: false, pinchRotate: false };
    this.map = new OpenLayersMap({
      target: element,
      view: this.view,
      layers: [base, this.overlay, this.joints],
      controls: usualControls({ attribution: false, rotate: false }).extend(scale),
      interactions: usualInteractions({ doubleClickZoom: false, shiftDragZoom: false, ...steady }),
    });
    this.showZonesAndMarks();
    if (!follows) this.keepPlaceInAddress();
  }

  tiles(layer: string): ImageTile {
    const { grid: tileGrid, projection } = this;
    const options = { tileGrid, projection, transition: 0, interpolate: layer === this.setup.base };
    const source = new ImageTile({ ...options, url: this.addresses(layer, this.setup.stamp) });
    const pauses = new WeakMap<Tile, number>();
    // The server may be away, or still be fetching the map from its store.
    source.on("tileloaderror", ({ tile }) => {
      const pause = Math.min(1.5 * (pauses.get(tile) ?? 500), LONGEST_PAUSE_MS);
      pauses.set(tile, pause);
      setTimeout(() => tile.load(), pause);
      this.element.classList.add("fetching");
    });
    source.on("tileloadend", () => {
      this.element.classList.remove("fetching");
      this.map.render();
    });
    return source;
  }

  /** The joints on the screen stay until the new ones have come. */
  reloadJoints(): void {
    (this.joints.getSource() as ImageTile).setUrl(this.addresses("joints", String(Date.now())));
  }

  addShapes(style: StyleLike | FlatStyleLike, declutter = false): VectorSource {
    const source = new VectorSource();
    this.map.addLayer(new VectorLayer({ source, style, declutter, updateWhileInteracting: true }));
    return source;
  }

  chainageAt(x: number): number {
    return this.setup.start_m + x * this.setup.pixel_m;
  }

  private addresses(layer: string, stamp: string) {
    const finest = this.grid.getMaxZoom();
    return (z: number, col: number, row: number) =>
      `${this.setup.tiles}${layer}/${finest - z}/${col}/${row}?${stamp}`;
  }

  private showZonesAndMarks(): void {
    const outlines = this.addShapes([
      { "stroke-color": "#000", "stroke-width": 4 },
      { "stroke-color": "#fff", "stroke-width": 2, "stroke-line-dash": [8, 6] },
      { "text-value": ["get", "name"], "text-font": "600 14px system-ui", ...HALO },
    ]);
    for (const { name, outline } of this.setup.zones ?? []) {
      outlines.addFeature(new Feature({ name, geometry: new Polygon([outline.map(flipped)]) }));
    }
    this.addShapes(PIN).addFeatures(
      (this.setup.marks ?? []).map(({ x, y }) => new Feature(new Point([x, -y]))),
    );
    const ringed = remembered("ring")?.split("_").map(Number);
    if (ringed) this.addShapes(RING).addFeature(new Feature(new Point(flipped(ringed))));
  }

  /** So that a reload, or a link to a colleague, shows the same place. */
  private keepPlaceInAddress(): void {
    const [x = NaN, y = NaN, resolution = NaN] = (remembered("at") ?? "").split("_").map(Number);
    if (Number.isFinite(x + y) && resolution > 0) {
      this.view.setCenter([x, -y]);
      this.view.setResolution(resolution);
    } else if (this.setup.first_view) {
      const corners = new MultiPoint(this.setup.first_view.map(flipped));
      this.view.fit(corners, { padding: [12, 12, 12, 48], size: this.map.getSize() });
    } else {
      const [rows, columns] = this.setup.shape;
      this.view.fit([0, -rows, Math.min(columns, 10 * rows), 0], { padding: [28, 4, 4, 48] });
    }
    const place = () => {
      const middle = flipped(this.view.getCenter() ?? []).map(Math.round);
      return [...middle, this.view.getResolution()?.toPrecision(3)].join("_");
    };
    const atFirst = place();
    this.map.on("moveend", () => void (place() === atFirst || remember("at", place())));
  }
}

export const PIN = {
  "circle-radius": 7,
  "circle-fill-color": "#d55e00",
  "circle-stroke-color": "#fff",
  "circle-stroke-width": 2,
};

const RING = [
  { "circle-radius": 24, "circle-stroke-color": "#000", "circle-stroke-width": 6 },
  { "circle-radius": 24, "circle-stroke-color": "#fff", "circle-stroke-width": 3 },
];

export function remembered(name: string): string | null {
  return new URLSearchParams(location.hash.slice(1)).get(name);
}

export function remember(name: string, value: string | null): void {
  const kept = new URLSearchParams(location.hash.slice(1));
  if (value === null) kept.delete(name);
  else kept.set(name, value);
  history.replaceState(null, "", `#${kept}`);
}
