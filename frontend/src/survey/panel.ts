/** Choosing what lies over the map. */

import { remember, remembered, type Viewer } from "./viewer";

export function connectPanel(viewer: Viewer, panel: HTMLElement): void {
  const { overlay, joints, opacity } = (panel as HTMLFormElement).elements as unknown as {
    overlay: HTMLSelectElement;
    joints?: HTMLInputElement;
    opacity: HTMLInputElement;
  };
  const name = panel.id.replace(/s$/, "");

  function apply(): void {
    if (viewer.overlay.get("name") !== overlay.value) {
      viewer.overlay.set("name", overlay.value);
      viewer.overlay.setSource(overlay.value ? viewer.tiles(overlay.value) : null);
    }
    viewer.overlay.setOpacity(opacity.valueAsNumber);
    viewer.joints.setVisible(Boolean(joints?.checked));
    for (const legend of panel.querySelectorAll<HTMLElement>("[data-legend]")) {
      legend.hidden = legend.dataset.legend !== overlay.value;
    }
  }

  let hidJoints = false;
  function giveWayToOverlay(): void {
    const hiding = overlay.selectedOptions[0]?.dataset.onJoints !== undefined;
    if (joints && hiding !== hidJoints) joints.checked = !hiding;
    hidJoints = hiding;
  }

  if (joints) viewer.joints.setSource(viewer.tiles("joints"));
  // A layer that a job is still making stays in the address, and shows once the page reloads.
  const wanted = remembered(name);
  if ([...overlay.options].some(({ value }) => value === wanted)) overlay.value = wanted ?? "";
  overlay.addEventListener("input", () => remember(name, overlay.value));
  overlay.addEventListener("input", giveWayToOverlay);
  panel.addEventListener("input", apply);
  giveWayToOverlay();
  apply();
}
