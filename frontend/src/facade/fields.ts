/** The size, and the lists of openings, cracks and proposals, as fields that can be typed in. */

import { byId } from "../page";
import type { Editor } from "./editor";
import type { Point } from "./perspective";
import { MOST_CRACKS, rounded } from "./tracing";

type Values = (number | null)[];

interface List {
  rows(): Values[];
  typed?(row: number, values: Values): void;
  buttons?: Record<string, (row: number) => void>;
}

const inputsOf = (row: Element) => [...row.querySelectorAll("input")];

/** The fields are text, since a number field would drop a decimal comma and make 0,5 into 5. */
const numberIn = ({ value }: HTMLInputElement) =>
  value.trim() ? Number(value.replace(",", ".")) : null;

function validate(input: HTMLInputElement): void {
  const [low = 0, high = 0] = (input.dataset.range ?? "").split(" ").map(Number);
  const value = numberIn(input);
  const fits = value === null ? !input.required : value >= low && value <= high;
  const name = input.parentElement?.textContent;
  input.setCustomValidity(fits ? "" : `${name} takes a number from ${low} to ${high}.`);
  input.ariaInvalid = fits ? null : "true";
}

/** Rows are kept and refilled, not rebuilt, so that the focus stays where it is. */
function connect(editor: Editor, id: string, list: List, event: "input" | "change"): void {
  const element = byId(id);
  const template = byId<HTMLTemplateElement>(`${id}-row`).content;
  const rowOf = (target: EventTarget | null) =>
    [...element.children].findIndex((row) => row.contains(target as Node));
  const fill = () => {
    const rows = list.rows();
    while (element.children.length > rows.length) element.lastElementChild?.remove();
    while (element.children.length < rows.length) element.append(template.cloneNode(true));
    for (const [n, row] of [...element.children].entries()) {
      for (const number of row.querySelectorAll("[data-number]")) number.textContent = `${n + 1}`;
      for (const [column, input] of inputsOf(row).entries()) {
        const value = rows[n]?.[column] ?? null;
        if (numberIn(input) !== value) input.value = `${value ?? ""}`;
        validate(input);
      }
    }
  };
  element.addEventListener(event, ({ target }) => {
    const inputs = inputsOf(element.children[rowOf(target)] as Element);
    inputs.forEach(validate);
    const wrong = inputs.find((input) => input.ariaInvalid);
    editor.complain(wrong?.validationMessage);
    if (wrong) return;
    list.typed?.(rowOf(target), inputs.map(numberIn));
    editor.sheet.commit();
  });
  element.addEventListener("click", ({ target }) => {
    const action = list.buttons?.[(target as HTMLElement).closest("button")?.value ?? ""];
    if (!action) return;
    editor.tool.finish();
    action(rowOf(target));
    editor.sheet.commit();
    editor.draw();
    if (!(target as Element).isConnected) editor.stage.element.focus({ preventScroll: true });
  });
  editor.sheet.addEventListener("change", fill);
  fill();
}

export function connectFields(editor: Editor): void {
  const now = () => editor.sheet.tracing;
  const size: List = {
    rows: () => [now().size_m ?? inputsOf(byId("size")).map((input) => numberIn(input) || null)],
    typed(_, [width, height]) {
      if (width && height) now().size_m = [width, height];
    },
  };
  const openings: List = {
    rows: () =>
      now().openings_m.map(([[a, b], [c, d]]) =>
        [Math.min(a, c), Math.min(b, d), Math.abs(c - a), Math.abs(d - b)].map(
          (m) => +m.toFixed(2),
        ),
      ),
    typed(row, values) {
      const [left = 0, bottom = 0, width = 0, height = 0] = values.map(Number);
      const far: Point = [left + width, bottom + height];
      now().openings_m[row] = [[left, bottom], rounded(far)];
    },
    buttons: { remove: (row) => now().openings_m.splice(row, 1) },
  };
  const cracks: List = {
    rows: () => now().cracks.map((crack) => crack.widths_mm),
    typed: (row, values) => now().cracks[row]?.widths_mm.splice(0, 3, ...values),
    buttons: {
      remove: (row) => now().cracks.splice(row, 1),
      reverse: (row) => now().cracks[row]?.points_m.reverse(),
      extend(row) {
        editor.tools.cracks.extending = row;
        editor.stage.element.focus({ preventScroll: true });
      },
    },
  };
  const proposals: List = {
    rows: () => now().proposals_m.map(() => []),
    buttons: {
      accept: (row) => editor.tools.cracks.accept(row),
      remove: (row) => now().proposals_m.splice(row, 1),
    },
  };
  const wholesale = {
    "accept-all": () => editor.tools.cracks.accept(0, MOST_CRACKS),
    "dismiss-all": () => now().proposals_m.splice(0),
  };
  for (const [id, act] of Object.entries(wholesale)) {
    byId(id).addEventListener("click", () => {
      act();
      editor.sheet.commit();
      editor.stage.element.focus({ preventScroll: true });
    });
  }
  connect(editor, "size", size, "input");
  connect(editor, "openings", openings, "change");
  connect(editor, "cracks", cracks, "input");
  connect(editor, "proposals", proposals, "change");
}
