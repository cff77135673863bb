/** What a click and a drag do with each tool. Places are in the map's units. */

import LineString from "ol/geom/LineString";
import { distance, inOrder, inverse, type Matrix, type Point, through } from "./perspective";
import type { Shape } from "./stage";
import { box, MOST_CRACKS, outlineOf, rounded, type Sheet, unmeasured } from "./tracing";

export interface Handle {
  at: Point;
  /** It lies between two points, and becomes one when it is moved. */
  joint?: boolean;
  /** It is a line's point, but neither of its ends. */
  inner?: boolean;
  /** Returns what moves it. Within `reach` of its neighbour, a point is merged with that. */
  grab(): { move(to: Point): void; drop?(reach: number): void };
}

export abstract class Tool {
  /** Points that are placed, but make no shape yet. */
  pending: Point[] = [];

  constructor(protected readonly sheet: Sheet) {}

  /** It may return a complaint. */
  abstract place(at: Point, reach: number): string | undefined;
  abstract handles(): Handle[];

  /** The point from which the next stroke would start. */
  get tip(): Point | undefined {
    return this.pending.at(-1);
  }

  sketch(pointer: Point): Shape {
    return { look: "sketch", points: this.tip ? [this.tip, pointer] : [] };
  }

  finish(): void {
    this.pending = [];
  }

  /** After a drag. It may return a complaint. */
  settle(): string | undefined {
    this.sheet.commit();
    return undefined;
  }
}

function handlesOf(points: Point[], fewest: number): Handle[] {
  const mover = (n: number) => ({
    move: (to: Point) => points.splice(n, 1, to),
    drop(reach: number) {
      const near = (other?: Point) => other && distance(other, points[n] as Point) < reach;
      if (points.length > fewest && (near(points[n - 1]) || near(points[n + 1])))
        points.splice(n, 1);
    },
  });
  return points.flatMap((point, n) => {
    const own = {
      at: point,
      inner: fewest === 2 && n > 0 && n < points.length - 1,
      grab: () => mover(n),
    };
    const next = points[n + 1] ?? (fewest > 2 && points[0]);
    if (!next) return [own];
    const at: Point = [(point[0] + next[0]) / 2, (point[1] + next[1]) / 2];
    const grab = () => {
      points.splice(n + 1, 0, rounded(at));
      return mover(n + 1);
    };
    return [own, { at, joint: true, grab }];
  });
}

export class Corners extends Tool {
  constructor(
    sheet: Sheet,
    /** From fractions of the photo to the map. */
    readonly placing: Matrix,
  ) {
    super(sheet);
  }

  place(at: Point): string | undefined {
    if (this.pending.push(at) < 4) return undefined;
    this.sheet.tracing.corners = this.pending.splice(0).map((place) => this.onPhoto(place));
    return this.settle();
  }

  handles(): Handle[] {
    const { corners } = this.sheet.tracing;
    return corners.map((corner, n) => ({
      at: through(this.placing, corner),
      grab: () => ({ move: (to) => corners.splice(n, 1, this.onPhoto(to)) }),
    }));
  }

  settle(): string | undefined {
    const corners = inOrder(this.sheet.tracing.corners);
    if (!corners) {
      this.sheet.revert();
      return "No rectangle looks like that. Mark its four corners, with none inside the others.";
    }
    this.sheet.tracing.corners = corners;
    return super.settle();
  }

  private onPhoto(place: Point): Point {
    return rounded(through(inverse(this.placing), place));
  }
}

export class Outline extends Tool {
  place(at: Point, reach: number): undefined {
    const ends = [this.pending[0], this.tip];
    if (ends.some((end) => end && distance(end, at) < reach)) this.finish();
    else if (this.pending.push(at) > 2) {
      this.sheet.tracing.outline_m = [...this.pending];
      this.sheet.commit();
    }
  }

  handles(): Handle[] {
    const { tracing } = this.sheet;
    const ring = outlineOf(tracing);
    return handlesOf(this.tip ? [] : ring, 3).map((handle) => ({
      ...handle,
      grab() {
        tracing.outline_m = ring;
        return handle.grab();
      },
    }));
  }

  /** On the outline's highest edge, at a pitch of about 35 degrees. */
  addGable(): void {
    this.finish();
    const ring = outlineOf(this.sheet.tracing);
    const ridges = ring.map(([x, y], n) => {
      const [nextX, nextY] = ring[(n + 1) % ring.length] as Point;
      return rounded([(x + nextX) / 2, (y + nextY) / 2 + 0.35 * Math.abs(nextX - x)]);
    });
    const heights = ridges.map(([, y]) => y);
    const edge = heights.indexOf(Math.max(...heights));
    this.sheet.tracing.outline_m = ring.toSpliced(edge + 1, 0, ridges[edge] as Point);
    this.sheet.commit();
  }
}

export class Openings extends Tool {
  place(at: Point, reach: number): undefined {
    const first = this.pending.pop();
    if (!first) this.pending.push(at);
    else if (distance(first, at) > reach) this.sheet.tracing.openings_m.push([first, at]);
    this.sheet.commit();
  }

  sketch(pointer: Point): Shape {
    return { look: "sketch", points: this.tip ? [...box(this.tip, pointer), this.tip] : [] };
  }

  handles(): Handle[] {
    return this.sheet.tracing.openings_m.flatMap((opening) =>
      box(...opening).map((at, n, corners) => ({
        at,
        grab: () => ({ move: (to) => opening.splice(0, 2, corners[(n + 2) % 4] as Point, to) }),
      })),
    );
  }
}

export class Cracks extends Tool {
  /** The crack that the next point extends. */
  extending: number | undefined;

  private get line(): Point[] {
    return this.sheet.tracing.cracks[this.extending ?? -1]?.points_m ?? this.pending;
  }

  get tip(): Point | undefined {
    return this.line.at(-1);
  }

  place(at: Point, reach: number): string | undefined {
    const { cracks, proposals_m } = this.sheet.tracing;
    const gaps = proposals_m.map((line) =>
      distance(new LineString(line).getClosestPoint(at) as Point, at),
    );
    const gap = Math.min(...gaps);
    if (this.tip && distance(this.tip, at) < reach) this.finish();
    else if (!this.tip && cracks.length >= MOST_CRACKS) return "A facade takes 200 cracks.";
    else if (!this.tip && gap < reach) this.accept(gaps.indexOf(gap));
    else this.line.push(at);
    if (this.pending.length > 1)
      this.extending = cracks.push(unmeasured(this.pending.splice(0))) - 1;
    return this.settle();
  }

  /** Proposals become cracks, as far as there is room. */
  accept(first: number, count = 1): void {
    const { cracks, proposals_m } = this.sheet.tracing;
    const taken = proposals_m.splice(first, Math.min(count, MOST_CRACKS - cracks.length));
    cracks.push(...taken.map(unmeasured));
  }

  finish(): void {
    super.finish();
    this.extending = undefined;
  }

  handles(): Handle[] {
    return this.sheet.tracing.cracks.flatMap((crack) => handlesOf(crack.points_m, 2));
  }
}
