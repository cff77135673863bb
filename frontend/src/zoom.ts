/** Zooms and pans several frames together, by wheel, drag, pinch or key. */

const MOST = 8;

export class Zoom {
  private scale = 1;
  /** The view's top left corner, as a share of the whole image. */
  private x = 0;
  private y = 0;
  private readonly pointers = new Map<number, PointerEvent>();

  constructor(private readonly frames: HTMLElement[]) {
    for (const frame of frames) {
      const wheel = (event: WheelEvent) => {
        if (this.scale === 1 && event.deltaY > 0) return;
        event.preventDefault();
        this.by(Math.exp(-event.deltaY / 300), ...this.within(frame, event));
      };
      frame.addEventListener("wheel", wheel, { passive: false });
      frame.addEventListener("dblclick", (event) =>
        this.by(this.scale > 1 ? 0 : 3, ...this.within(frame, event)),
      );
      frame.addEventListener("pointerdown", (event) => {
        frame.setPointerCapture(event.pointerId);
        this.pointers.set(event.pointerId, event);
      });
      frame.addEventListener("pointermove", (event) => this.drag(frame, event));
      frame.addEventListener("lostpointercapture", (event) =>
        this.pointers.delete(event.pointerId),
      );
    }
  }

  /** Zoom by a factor, keeping the point at these shares of the frame where it is. */
  by(factor: number, atX = 0.5, atY = 0.5): void {
    const scale = Math.min(MOST, Math.max(1, this.scale * factor));
    const shrink = 1 / this.scale - 1 / scale;
    this.scale = scale;
    this.pan(atX * shrink * scale, atY * shrink * scale);
  }

  /** Move the view by these shares of the frame. */
  pan(right: number, down: number): void {
    const clamp = (value: number) => Math.min(1 - 1 / this.scale, Math.max(0, value));
    this.x = clamp(this.x + right / this.scale);
    this.y = clamp(this.y + down / this.scale);
    for (const frame of this.frames) {
      const view = `scale(${this.scale}) translate(${-100 * this.x}%, ${-100 * this.y}%)`;
      frame.style.setProperty("--view", view);
      frame.classList.toggle("zoomed", this.scale > 1);
    }
  }

  private within(frame: HTMLElement, event: MouseEvent): [number, number] {
    const box = frame.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  }

  private drag(frame: HTMLElement, event: PointerEvent): void {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    this.pointers.set(event.pointerId, event);
    const other = [...this.pointers.values()].find((pointer) => pointer !== event);
    if (other) {
      const gap = (to: PointerEvent) =>
        Math.hypot(to.clientX - other.clientX, to.clientY - other.clientY) || 1;
      this.by(gap(event) / gap(before), ...this.within(frame, other));
    } else {
      const [fromX, fromY] = this.within(frame, before);
      const [toX, toY] = this.within(frame, event);
      this.pan(fromX - toX, fromY - toY);
    }
  }
}
