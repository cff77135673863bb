/** Sends waiting answers in order, fetches pairs, and tries again until the server answers. */

import type { Outbox } from "./outbox";
import { call, RETRY_MS, reasonOf, SignedOut } from "./server";

export interface Answer {
  answers: Record<string, number | null>;
  revision: number;
  comment: string;
}

export interface Pair {
  assignment: string;
  left: string;
  right: string;
}

export type Letter = Pair & Answer & { seconds: number; at: number };

export type Hand = Pair & { ahead: Pair[]; answered: number };

export interface Listener {
  /** The pairs that the server holds for this rater, or none, with the reason if there is one. */
  dealt(hand: Hand | null, reason?: string): void;
  refused(reason: string): void;
  connection(state: "online" | "offline" | "signed-out"): void;
}

const AHEAD = "?ahead=4";
const IDLE_MS = 20000;
const OVERTAKEN = "The pair was answered in another window. Reload this page to change it.";

export class Courier {
  private busy = false;
  private retry = 0;

  constructor(
    private readonly outbox: Outbox<Letter>,
    private readonly nextPath: string,
    private readonly listener: Listener,
  ) {
    window.addEventListener("online", () => this.run());
  }

  async run(): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    clearTimeout(this.retry);
    try {
      let dealt = false;
      while (!dealt || this.outbox.letters().length) {
        const [letter] = this.outbox.letters();
        dealt = await (letter ? this.send(letter) : this.ask());
      }
      this.listener.connection("online");
    } catch (error) {
      this.listener.connection(error instanceof SignedOut ? "signed-out" : "offline");
      this.retry = setTimeout(() => this.run(), RETRY_MS);
    } finally {
      this.busy = false;
    }
  }

  private async send(letter: Letter): Promise<boolean> {
    const { answers, revision, seconds, comment } = letter;
    const path = `/api/assignments/${letter.assignment}/rating/${AHEAD}`;
    const response = await call("PUT", path, { answers, revision, seconds, comment });
    const next: Hand | null = response.ok ? (await response.json()).next : null;
    if (!response.ok) this.listener.refused(await reasonOf(response));
    if (response.headers.has("Fissura-Overtaken")) this.listener.refused(OVERTAKEN);
    this.outbox.remove(letter);
    if (next) this.listener.dealt(next);
    return next !== null;
  }

  private async ask(): Promise<boolean> {
    const response = await call("POST", this.nextPath + AHEAD);
    if (!response.ok) this.listener.dealt(null, await reasonOf(response));
    else this.listener.dealt(response.status === 204 ? null : await response.json());
    // The campaign may open again, or another rater's lease may run out.
    if (response.status !== 200) this.retry = setTimeout(() => this.run(), IDLE_MS);
    return true;
  }
}
