/** Choosing what lies over the lining. */

import { remember, remembered, type Viewer } from "./viewer";

export function connectPanel(viewer: Viewer, panel: HTMLElement): void {
  const { overlay, joints, opacity } = (panel as HTMLFormElement).elements as unknown as {
    overlay: RadioNodeList | HTMLSelectElement;
    joints?: HTMLInputElement;
    opacity: HTMLInputElement;
  };
  let shown = "";

  function apply(): void {
    if (shown !== overlay.value) {
      shown = overlay.value;
      viewer.overlay.setSource(shown ? viewer.tiles(shown) : null);
      remember("layer", shown);
    }
    viewer.overlay.setOpacity(opacity.valueAsNumber);
    viewer.joints.setVisible(Boolean(joints?.checked));
    for (const legend of document.querySelectorAll<HTMLElement>("[data-legend]")) {
      legend.hidden = legend.dataset.legend !== shown;
    }
  }

  if (joints) viewer.joints.setSource(viewer.tiles("joints"));
  overlay.value = remembered("layer") ?? overlay.value;
  panel.addEventListener("input", apply);
  apply();
}
