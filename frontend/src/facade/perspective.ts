/** Homographies, as 3 by 3 matrices in rows. */

export type Point = [number, number];
type Row = [number, number, number];
export type Matrix = [Row, Row, Row];

const cross = ([a, b, c]: Row, [x, y, z]: Row): Row => [
  b * z - c * y,
  c * x - a * z,
  a * y - b * x,
];
const dot = ([a, b, c]: Row, [x, y, z]: Row) => a * x + b * y + c * z;
const columns = (m: Matrix) => [0, 1, 2].map((n) => m.map((row) => row[n])) as Matrix;

export const times = (a: Matrix, b: Matrix) =>
  a.map((row) => columns(b).map((column) => dot(row, column))) as Matrix;

export const scaling = (x: number, y: number, up = 0): Matrix => [
  [x, 0, 0],
  [0, y, up],
  [0, 0, 1],
];

export function inverse([a, b, c]: Matrix): Matrix {
  const determinant = dot(a, cross(b, c));
  const adjugate = columns([cross(b, c), cross(c, a), cross(a, b)]);
  return adjugate.map((row) => row.map((value) => value / determinant)) as Matrix;
}

export function through(matrix: Matrix, point: Point): Point {
  const [x, y, w] = matrix.map((row) => dot(row, [...point, 1])) as Row;
  return [x / w, y / w];
}

/** From the unit square to four corners, which run from the bottom left by the bottom right. */
export function fromSquare(corners: Point[]): Matrix {
  const [a, b, c, d] = corners.map((corner): Row => [...corner, 1]) as [Row, Row, Row, Row];
  // Scaled by these, the corners satisfy c = b + d - a, as those of the square do.
  const [p, q, r] = inverse(columns([b, d, a])).map((row) => dot(row, c)) as Row;
  const less = (corner: Row, weight: number) =>
    corner.map((value, n) => (weight * value) / -r - (a[n] ?? 0)) as Row;
  return columns([less(b, p), less(d, q), a]);
}

export const distance = (a: Point, b: Point) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** Four places on a photo in the order that `fromSquare` takes, unless no rectangle looks so. */
export function inOrder(places: Point[]): Point[] | undefined {
  const [x, y] = [0, 1].map((n) => places.reduce((sum, p) => sum + (p[n] ?? 0), 0) / 4) as Point;
  const bearing = (place: Point) => Math.atan2(y - place[1], place[0] - x);
  const ring = places.toSorted((a, b) => bearing(a) - bearing(b));
  const at = (n: number) => ring[n % 4] as Point;
  const side = (n: number): Point => [at(n + 1)[0] - at(n)[0], at(n + 1)[1] - at(n)[1]];
  const turn = (n: number) => side(n)[1] * side(n + 1)[0] - side(n)[0] * side(n + 1)[1];
  const sides = [0, 1, 2, 3];
  if (sides.some((n) => turn(n) < 1e-6)) return undefined;
  // A wall's uprights stay nearer to upright in a photo than its courses stay to level.
  const rising = (n: number) => -side(n)[1] / Math.hypot(...side(n));
  const upright = (n: number) => rising(n + 1) - rising(n + 3);
  const [first = 0] = sides.toSorted((a, b) => upright(b) - upright(a));
  return sides.map((n) => at(first + n));
}
