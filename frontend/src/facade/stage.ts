/** The map on which the facade is drawn. The browser itself straightens the photo. */

import { boundingExtent } from "ol/extent";
import Feature from "ol/Feature";
import LineString from "ol/geom/LineString";
import MultiPoint from "ol/geom/MultiPoint";
import Polygon from "ol/geom/Polygon";
import { defaults as usualInteractions } from "ol/interaction/defaults";
import Layer from "ol/layer/Layer";
import VectorLayer from "ol/layer/Vector";
import OpenLayersMap from "ol/Map";
import Projection from "ol/proj/Projection";
import VectorSource from "ol/source/Vector";
import CircleStyle from "ol/style/Circle";
import Fill from "ol/style/Fill";
import Stroke from "ol/style/Stroke";
import Style from "ol/style/Style";
import Text from "ol/style/Text";
import View from "ol/View";
import { type Matrix, type Point, scaling, times } from "./perspective";

export interface Photo {
  url: string;
  size: Point;
}

export interface Shape {
  look: keyof typeof LOOKS;
  points: Point[];
  label?: string;
}

const fill = (color: string) => new Fill({ color });
const line = (color: string, width: number, lineDash?: number[]) => [
  new Style({ stroke: new Stroke({ color: "#000000a0", width: width + 2, lineDash }) }),
  new Style({ stroke: new Stroke({ color, width, lineDash }) }),
];
const dot = (radius: number, color: string) => [
  new Style({
    image: new CircleStyle({ radius, fill: fill(color), stroke: new Stroke({ color: "#000" }) }),
  }),
];
const LOOKS = {
  masonry: [new Style({ fill: fill("#f6f1e9") })],
  outline: line("#ffffff", 2),
  opening: [new Style({ fill: fill("#85bcf070") }), ...line("#85bcf0", 2)],
  crack: line("#ff2fd0", 3),
  proposal: line("#00d9a3", 3, [7, 8]),
  sketch: line("#ffd23f", 2, [4, 6]),
  handles: dot(5.5, "#ffffff"),
  joints: dot(3.5, "#ffffff70"),
  placed: dot(5.5, "#ffd23f"),
};
const RINGS = ["masonry", "outline", "opening"];
const DOTS = ["handles", "joints", "placed"];

function featureOf({ look, points, label }: Shape): Feature {
  const ring = RINGS.includes(look) && new Polygon([[...points, ...points.slice(0, 1)]]);
  const feature = new Feature(ring || new (DOTS.includes(look) ? MultiPoint : LineString)(points));
  const text = new Text({
    text: label,
    font: "600 14px system-ui",
    offsetX: -14,
    offsetY: -14,
    fill: fill("#fff"),
    stroke: new Stroke({ color: "#000", width: 4 }),
  });
  const named = new Style({ geometry: new MultiPoint(points.slice(0, 1)), text });
  feature.setStyle([...LOOKS[look], named]);
  return feature;
}

export class Stage {
  readonly map: OpenLayersMap;
  readonly view = new View({
    projection: new Projection({ code: "facade", units: "m" }),
    minResolution: 1e-5,
    maxResolution: 5,
    enableRotation: false,
  });
  private readonly shapes = new VectorSource();
  /** From fractions of the photo to the map. */
  private placing = scaling(1, 1);

  constructor(
    readonly element: HTMLElement,
    photo: Photo | null,
  ) {
    const drawn = new VectorLayer({
      source: this.shapes,
      updateWhileAnimating: true,
      updateWhileInteracting: true,
    });
    this.map = new OpenLayersMap({
      target: element,
      view: this.view,
      layers: photo ? [this.layerOf(photo), drawn] : [drawn],
      interactions: usualInteractions({ doubleClickZoom: false }),
      moveTolerance: 4,
    });
  }

  /** What one pixel of the screen covers on the map. */
  get pixel(): number {
    return this.view.getResolution() ?? 1;
  }

  show(shapes: Shape[], placing: Matrix): void {
    this.placing = placing;
    this.shapes.clear();
    this.shapes.addFeatures(shapes.map(featureOf));
    this.map.render();
  }

  frame(points: Point[]): void {
    this.view.fit(boundingExtent(points), { padding: [44, 44, 44, 44] });
  }

  private layerOf({ url, size: [width, height] }: Photo): Layer {
    const image = Object.assign(new Image(width, height), { src: url, alt: "", draggable: false });
    image.className = "photo";
    return new Layer({
      render: ({ coordinateToPixelTransform: [a = 1, , , d = 1, e = 0, f = 0] }) => {
        const toScreen = scaling(a, d, f);
        toScreen[0][2] = e;
        const [x, y, w] = times(times(toScreen, this.placing), scaling(1 / width, 1 / height));
        const column = (n: number) => [x[n], y[n], 0, w[n]];
        image.style.transform = `matrix3d(${[column(0), column(1), 0, 0, 1, 0, column(2)]})`;
        return image;
      },
    });
  }
}
