/** What is drawn, as inference/facades/tracings.py describes it, and its history. */

import {
  distance,
  fromSquare,
  inverse,
  type Matrix,
  type Point,
  scaling,
  through,
  times,
} from "./perspective";

export interface Trace {
  points_m: Point[];
  widths_mm: (number | null)[];
}

export interface Tracing {
  corners: Point[];
  size_m: Point | null;
  outline_m: Point[] | null;
  openings_m: [Point, Point][];
  cracks: Trace[];
  proposals_m: Point[][];
  inside: boolean;
}

export const MOST_CRACKS = 200;
const MOST_UNDOS = 200;
/** Towards its horizon a photo runs off without end. This is in distances to the rectangle. */
const FARTHEST = 2;

export const unmeasured = (points_m: Point[]): Trace => ({
  points_m,
  widths_mm: [null, null, null],
});

export const rounded = (point: Point) =>
  point.map((value) => Math.round(Math.max(-1e6, Math.min(value, 1e6)) * 1e5) / 1e5) as Point;

export const box = ([left, bottom]: Point, [right, top]: Point): Point[] => [
  [left, bottom],
  [right, bottom],
  [right, top],
  [left, top],
];

export const outlineOf = (tracing: Tracing) =>
  tracing.outline_m ?? box([0, 0], tracing.size_m ?? [1, 1]);

/** From metres to fractions of the photo or, without one, of the rectangle. */
export function toFractions({ corners, size_m }: Tracing): Matrix | undefined {
  if (!size_m) return undefined;
  const toSquare = scaling(1 / size_m[0], 1 / size_m[1]);
  return corners.length ? times(fromSquare(corners), toSquare) : toSquare;
}

/** Places that span the facade. A small rectangle is a part of it, so the photo stands in. */
export function facadeOf(tracing: Tracing): Point[] {
  const { corners, outline_m } = tracing;
  const toPhoto = toFractions(tracing);
  const isSmall =
    corners.length && corners.every((a) => corners.every((b) => distance(a, b) < 0.5));
  if (outline_m || !toPhoto || !isSmall) return outlineOf(tracing);
  const toMetres = inverse(toPhoto);
  const [a, b, c] = toMetres[2];
  const steps = [0, 0.25, 0.5, 0.75, 1];
  const places = steps.flatMap((x) => steps.map((y): Point => [x, y]));
  const near = places.filter(([x, y]) => a * x + b * y + c > 1 / FARTHEST);
  return [...outlineOf(tracing), ...near.map((place) => through(toMetres, place))];
}

/** When the corners or the size are corrected, what was drawn stays where it is on the photo. */
function follow(tracing: Tracing, before: Tracing): void {
  const [from, to] = [toFractions(before), toFractions(tracing)];
  if (!from || !to || String(from) === String(to)) return;
  const move = times(inverse(to), from);
  const cracks = tracing.cracks.map((crack) => crack.points_m);
  const lines = [tracing.outline_m ?? [], ...tracing.openings_m, ...cracks, ...tracing.proposals_m];
  for (const line of lines) {
    for (const [n, point] of line.entries()) line[n] = rounded(through(move, point));
  }
}

/** Change `tracing` freely, and then `commit` it or `revert` it. */
export class Sheet extends EventTarget {
  private kept: string;
  readonly past: string[] = [];
  readonly future: string[] = [];

  constructor(public tracing: Tracing) {
    super();
    this.kept = JSON.stringify(tracing);
  }

  commit(): void {
    if (JSON.stringify(this.tracing) === this.kept) return;
    follow(this.tracing, JSON.parse(this.kept));
    this.replace(this.tracing);
  }

  revert(): void {
    this.tracing = JSON.parse(this.kept);
  }

  replace(tracing: Tracing): void {
    if (this.past.push(this.kept) > MOST_UNDOS) this.past.shift();
    this.future.length = 0;
    this.keep(JSON.stringify(tracing));
  }

  undo(): void {
    this.travel(this.past, this.future);
  }

  redo(): void {
    this.travel(this.future, this.past);
  }

  private travel(from: string[], to: string[]): void {
    const state = from.pop();
    if (!state) return;
    to.push(this.kept);
    this.keep(state);
  }

  private keep(state: string): void {
    this.kept = state;
    this.revert();
    this.dispatchEvent(new Event("change"));
  }
}
