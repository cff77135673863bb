/** Ties the strip of risk to the map: it shows the stretch in view, and a click goes there. */

import type { Viewer } from "./viewer";

export function linkStrip(viewer: Viewer, strip: HTMLElement): void {
  const chart = strip.querySelector(".chart") as HTMLElement;
  const inView = strip.querySelector(".in-view") as HTMLElement;
  const plot = () => chart.querySelector(".nsewdrag")?.getBoundingClientRect();
  const [, columns] = viewer.setup.shape;

  function follow(): void {
    const [area, outer] = [plot(), strip.getBoundingClientRect()];
    if (!area) return;
    const [left = 0, , right = 0] = viewer.view.calculateExtent();
    const [from = 0, to = 0] = [left, right].map((x) => Math.min(1, Math.max(0, x / columns)));
    Object.assign(inView.style, {
      top: `${area.top - outer.top}px`,
      height: `${area.height}px`,
      left: `${area.left - outer.left + from * area.width}px`,
      width: `${(to - from) * area.width}px`,
    });
  }

  chart.addEventListener("drawn", follow);
  viewer.map.on("postrender", follow);
  chart.addEventListener("click", (event) => {
    const area = plot();
    const share = area ? (event.clientX - area.left) / area.width : -1;
    if (share < 0 || share > 1) return;
    const [, y = 0] = viewer.view.getCenter() ?? [];
    viewer.view.animate({ center: [share * columns, y], duration: 250 });
  });
}
