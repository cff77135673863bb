/** The chainage, along the top of the map. */

import type { Viewer } from "./viewer";

const LEAST_GAP_PX = 110;

export function showRuler(viewer: Viewer, ruler: HTMLElement): void {
  viewer.map.on("postrender", () => {
    const [left = 0, , right = 0] = viewer.view.calculateExtent();
    const [from, to] = [viewer.chainageAt(left), viewer.chainageAt(right)];
    const least = LEAST_GAP_PX * (viewer.view.getResolution() ?? 1) * viewer.setup.pixel_m;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const first = Math.ceil(Math.max(from, viewer.chainageAt(0)) / step);
    const last = Math.floor(Math.min(to, viewer.chainageAt(viewer.setup.shape[1])) / step);
    const ticks = Array.from({ length: last - first + 1 }, (_, index) => {
      const [tick, metres] = [document.createElement("span"), (first + index) * step];
      tick.textContent = `${metres.toLocaleString("en")} m`;
      tick.style.left = `${(100 * (metres - from)) / (to - from)}%`;
      return tick;
    });
    ruler.replaceChildren(...ticks);
  });
}
