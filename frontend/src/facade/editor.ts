/** Shows the tracing on the stage, with the chosen tool. */

import { byId, say } from "../page";
import { distance, inverse, type Point, scaling, through } from "./perspective";
import type { Photo, Shape, Stage } from "./stage";
import { Corners, Cracks, type Handle, Openings, Outline, type Tool } from "./tools";
import { box, facadeOf, outlineOf, type Sheet, toFractions } from "./tracing";

export type ToolName = "corners" | "outline" | "openings" | "cracks";

const ROOM_PX = 22;

export class Editor {
  readonly tools;
  pointer: Point = [0, 0];
  private name: ToolName = "corners";
  private framed = "";

  constructor(
    readonly sheet: Sheet,
    readonly stage: Stage,
    private readonly photo: Photo | null,
  ) {
    const [width, height] = (photo?.size ?? [1, 1]).map((side) => side / 100) as Point;
    this.tools = {
      corners: new Corners(sheet, scaling(width, -height, height)),
      outline: new Outline(sheet),
      openings: new Openings(sheet),
      cracks: new Cracks(sheet),
    };
    sheet.addEventListener("change", () => this.refresh());
    stage.view.on("change:resolution", () => this.draw());
    this.choose(this.measured ? "cracks" : "corners");
  }

  get tool(): Tool {
    return this.tools[this.name];
  }

  /** Whether the map shows the photo as it was taken, rather than the facade in metres. */
  get raw(): boolean {
    return Boolean(this.photo) && this.name === "corners";
  }

  /** A facade without a photo has no corners to mark. */
  get idle(): boolean {
    return !this.photo && this.name === "corners";
  }

  private get measured(): boolean {
    const { size_m, corners } = this.sheet.tracing;
    return Boolean(size_m) && (!this.photo || corners.length === 4);
  }

  choose(name: ToolName): void {
    this.tool.finish();
    const wrongSize = document.querySelector<HTMLInputElement>("#size :invalid");
    if (!wrongSize) this.name = name;
    this.complain(wrongSize?.validationMessage);
    this.refresh();
  }

  complain(text = ""): void {
    say(byId("complaint"), text);
  }

  /** Joints and inner points that would hide their line are left out, until one zooms in. */
  handles(): Handle[] {
    const all = this.tool.handles();
    const shown: Handle[] = [];
    for (const [n, handle] of all.entries()) {
      const before = handle.joint ? all[n - 1] : handle.inner && shown.at(-1);
      if (!before || distance(handle.at, before.at) > ROOM_PX * this.stage.pixel)
        shown.push(handle);
    }
    return shown;
  }

  frame(): void {
    const photo = box([0, 0], [1, 1]).map((p) => through(this.tools.corners.placing, p));
    this.stage.frame(this.raw ? photo : facadeOf(this.sheet.tracing));
  }

  refresh(): void {
    if (!this.measured) this.name = "corners";
    for (const radio of document.querySelectorAll<HTMLInputElement>("[name=tool]")) {
      radio.checked = radio.value === this.name;
      radio.disabled = !radio.checked && !this.measured;
      byId(`for-${radio.value}`).hidden = !radio.checked;
    }
    byId<HTMLButtonElement>("undo").disabled = !this.sheet.past.length;
    byId<HTMLButtonElement>("redo").disabled = !this.sheet.future.length;
    byId<HTMLButtonElement>("straighten").disabled = !this.measured;
    const frame = this.raw ? "photo" : String(this.sheet.tracing.size_m);
    if (frame !== this.framed) this.frame();
    this.framed = frame;
    this.draw();
  }

  draw(): void {
    const { tool } = this;
    const handles = this.handles();
    const shapes: Shape[] = [
      ...this.drawn(),
      tool.sketch(this.pointer),
      { look: "joints", points: handles.filter((h) => h.joint).map((h) => h.at) },
      { look: "handles", points: handles.filter((h) => !h.joint).map((h) => h.at) },
      { look: "placed", points: [...tool.pending, ...(tool.tip ? [tool.tip] : [])] },
    ];
    const toPhoto = this.raw ? undefined : toFractions(this.sheet.tracing);
    const shown = shapes.filter((shape) => shape.points.length);
    this.stage.show(shown, toPhoto ? inverse(toPhoto) : this.tools.corners.placing);
    byId<HTMLButtonElement>("finish").disabled = !tool.tip;
  }

  private drawn(): Shape[] {
    const { tracing } = this.sheet;
    if (this.raw) return [{ look: "outline", points: this.tool.handles().map((h) => h.at) }];
    // A number shows only while its list does, since an opening's would hide a crack's.
    const numbered = (look: Shape["look"], lines: Point[][], prefix: string, tool: ToolName) =>
      lines.map((points, n) => ({
        look,
        points,
        label: this.name === tool ? `${prefix}${n + 1}` : "",
      }));
    const openings = tracing.openings_m.map((opening) => box(...opening));
    const cracks = tracing.cracks.map((crack) => crack.points_m);
    return [
      { look: "masonry", points: this.photo ? [] : outlineOf(tracing) },
      { look: "outline", points: outlineOf(tracing) },
      ...numbered("opening", openings, "O", "openings"),
      ...numbered("proposal", tracing.proposals_m, "P", "cracks"),
      ...numbered("crack", cracks, "", "cracks"),
    ];
  }
}
