/** Placing and moving points by mouse, finger, pen or keyboard. */

import Pointer from "ol/interaction/Pointer";
import { byId } from "../page";
import type { Editor } from "./editor";
import { distance, type Point } from "./perspective";
import type { Handle } from "./tools";
import { rounded } from "./tracing";

const REACH_PX = { mouse: 9, touch: 22, key: 40, merge: 7 };
const STEP_PX = { fine: 4, coarse: 40 };
const NUDGES: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

export class Hands {
  private touched: Handle | undefined;
  private held: ReturnType<Handle["grab"]> | undefined;

  constructor(private readonly editor: Editor) {
    const { map, element } = editor.stage;
    const reachOf = (event: Event) =>
      (event as PointerEvent).pointerType === "touch" ? REACH_PX.touch : REACH_PX.mouse;
    map.addInteraction(
      new Pointer({
        handleDownEvent: ({ coordinate, originalEvent }) => {
          this.touched = this.nearest(coordinate as Point, reachOf(originalEvent));
          return Boolean(this.touched);
        },
        handleDragEvent: ({ coordinate }) => {
          this.held ??= this.touched?.grab();
          this.point(coordinate as Point);
        },
        handleUpEvent: () => {
          this.drop();
          return false;
        },
      }),
    );
    map.on("click", ({ coordinate }) => this.place(coordinate as Point));
    map.on("pointermove", ({ coordinate, dragging }) => {
      if (!dragging && !this.held) this.point(coordinate as Point);
    });
    element.addEventListener("keydown", (event) => this.onKey(event), { capture: true });
    element.addEventListener("blur", () => this.drop());
    editor.sheet.addEventListener("change", () => {
      this.held = undefined;
    });
  }

  private nearest(to: Point, reachPx: number): Handle | undefined {
    const gap = (handle: Handle) => distance(handle.at, to);
    const [handle] = this.editor.handles().toSorted((a, b) => gap(a) - gap(b));
    return handle && gap(handle) < reachPx * this.editor.stage.pixel ? handle : undefined;
  }

  private point(at: Point): void {
    const { editor } = this;
    editor.pointer = rounded(at);
    this.held?.move(editor.pointer);
    const [x, y] = at.map((value) => value.toFixed(2));
    byId("place").textContent = editor.raw ? "" : `${x} m across, ${y} m up`;
    if (this.held || editor.tool.tip) editor.draw();
  }

  private place(at: Point): void {
    const { editor } = this;
    if (editor.idle) return;
    editor.pointer = rounded(at);
    editor.complain(editor.tool.place(editor.pointer, REACH_PX.merge * editor.stage.pixel));
    editor.draw();
  }

  private drop(): void {
    const { editor, held } = this;
    if (!held) return;
    this.held = undefined;
    held.drop?.(REACH_PX.merge * editor.stage.pixel);
    editor.complain(editor.tool.settle());
    editor.draw();
  }

  /** The arrows move the map under its crosshair, and the other keys act there. */
  private onKey(event: KeyboardEvent): void {
    const { stage, tool, sheet } = this.editor;
    if (event.target !== stage.element || event.ctrlKey || event.metaKey || event.altKey) return;
    const centre = stage.view.getCenter() as Point;
    const nudge = NUDGES[event.key];
    if (nudge) {
      const step = stage.pixel * (event.shiftKey ? STEP_PX.coarse : STEP_PX.fine);
      this.aim([centre[0] + step * nudge[0], centre[1] + step * nudge[1]]);
    } else if (event.key === "Escape") {
      this.held = undefined;
      sheet.revert();
      tool.finish();
    } else if (![" ", "Enter", "m", "M"].includes(event.key)) return;
    else if (this.held) this.drop();
    else if (event.key === " ") this.place(centre);
    else if (event.key === "Enter") tool.finish();
    else {
      const handle = this.nearest(centre, REACH_PX.key);
      this.held = handle?.grab();
      if (handle) this.aim(handle.at);
    }
    event.preventDefault();
    event.stopImmediatePropagation();
    this.editor.draw();
  }

  private aim(at: Point): void {
    this.editor.stage.view.setCenter(at);
    this.point(at);
  }
}
