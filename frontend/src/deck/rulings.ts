/** Saves an engineer's rulings in order. Each waits in the browser until the server has it. */

import { Outbox } from "../outbox";
import { call, RETRY_MS, reasonOf, SignedOut } from "../server";
import type { Saving } from "../survey/saving";

export interface Defect {
  id: number;
  number: number;
  name: string;
  state: "proposed" | "confirmed" | "rejected";
  base: number | null;
  percent: number;
  doubt: number;
  place: string;
  size: string;
  contrast: string;
  confidence: string;
  seconded: string;
  standing: string;
  shape: string;
}

export interface Ruling {
  action: "confirm" | "reject" | "redraw" | "draw" | "undo";
  defect?: number;
  base?: number | null;
  outline?: number[][];
}

type Letter = Ruling & { key: string; at: number };

export class Rulings {
  private readonly outbox: Outbox<Letter>;
  private sending = false;
  private retry = 0;

  constructor(
    store: string,
    private readonly path: string,
    private readonly saved: (defect: Defect, ruling: Ruling) => void,
    private readonly tell: (state: Saving, reason?: string) => void,
  ) {
    this.outbox = new Outbox(store, (letter) => letter.key);
    window.addEventListener("online", () => this.run());
  }

  waiting(): Letter[] {
    return this.outbox.letters();
  }

  add(ruling: Ruling): void {
    const at = Math.max(Date.now(), (this.waiting().at(-1)?.at ?? 0) + 1);
    this.outbox.add({ ...ruling, key: crypto.getRandomValues(new Uint32Array(3)).join("-"), at });
    void this.run();
  }

  async run(): Promise<void> {
    if (this.sending) return;
    clearTimeout(this.retry);
    this.sending = true;
    let reason = "";
    try {
      for (let [letter] = this.waiting(); letter; [letter] = this.waiting()) {
        this.tell("saving");
        const response = await call("POST", this.path, letter);
        const answer = response.ok ? await response.json() : await reasonOf(response);
        this.outbox.remove(letter);
        if (response.ok) this.took(answer, letter);
        else reason = answer;
      }
      this.tell("saved", reason);
    } catch (error) {
      this.tell(error instanceof SignedOut ? "signed-out" : "offline");
      this.retry = setTimeout(() => this.run(), RETRY_MS);
    } finally {
      this.sending = false;
    }
  }

  /** Our later rulings on the same defect follow on from this one. */
  private took(defect: Defect, ruling: Ruling): void {
    for (const later of this.waiting()) {
      if (later.defect === defect.id) this.outbox.add({ ...later, base: defect.base });
    }
    this.saved(defect, ruling);
  }
}
