/** The questions of the rating page: which one the digit keys answer, and what has been chosen. */

import type { Answer } from "./courier";

export class Questionnaire {
  private readonly rows: HTMLFieldSetElement[];
  private active = 0;

  constructor(form: HTMLFormElement) {
    this.rows = [...form.querySelectorAll<HTMLFieldSetElement>("fieldset[data-key]")];
    form.addEventListener("focusin", (event) => {
      const row = this.rows.findIndex((row) => row.contains(event.target as Node));
      if (row >= 0) this.activate(row);
    });
  }

  show(answers: Answer["answers"]): void {
    for (const row of this.rows) {
      const level = answers[row.dataset.key as string];
      for (const choice of row.querySelectorAll("input")) {
        choice.checked = level !== undefined && choice.value === String(level);
      }
    }
    this.activate(0);
  }

  /** What has been chosen so far. Null is "I cannot say". */
  answers(): Answer["answers"] {
    const chosen = this.rows.flatMap((row) => {
      const choice = row.querySelector<HTMLInputElement>(":checked");
      return choice ? [[row.dataset.key, JSON.parse(choice.value)]] : [];
    });
    return Object.fromEntries(chosen);
  }

  get complete(): boolean {
    return this.rows.every((row) => row.querySelector(":checked"));
  }

  /** Answer the active question by its digit, and say whether that digit is on the scale. */
  press(digit: string): boolean {
    const choice = this.rows[this.active]?.querySelector<HTMLInputElement>(
      `[data-digit="${digit}"]`,
    );
    if (choice) choice.checked = true;
    return Boolean(choice);
  }

  /** Go to the first question without an answer or, if there is none, to the next one. */
  moveOn(): void {
    const open = this.rows.findIndex((row) => !row.querySelector(":checked"));
    this.activate(open >= 0 ? open : (this.active + 1) % this.rows.length);
  }

  /** Clear the answer before the active question, and say whether there was one. */
  undo(): boolean {
    const choice = this.rows[this.active - 1]?.querySelector<HTMLInputElement>(":checked");
    if (!choice) return false;
    choice.checked = false;
    this.activate(this.active - 1);
    return true;
  }

  private activate(active: number): void {
    this.active = active;
    for (const [index, row] of this.rows.entries())
      row.classList.toggle("active", index === active);
  }
}
