/** Keeps each change in the browser's storage until the server has it. */

import { Outbox } from "../outbox";
import { byId } from "../page";
import { call, RETRY_MS, reasonOf, SignedOut } from "../server";
import type { Sheet, Tracing } from "./tracing";

interface Letter {
  tab: string;
  at: number;
  revision: number;
  tracing: Tracing;
  /** What was last sent. If the reply was lost, the server holds this under a later revision. */
  sent?: Tracing;
}

const PAUSE_MS = 150;
const STATES = {
  saved: ["Saved", "good"],
  saving: ["Saving", ""],
  offline: ["Offline: kept on this device", "fair"],
  signedOut: ["Signed out: kept on this device. Sign in again", "bad"],
  conflict: ["Not saved: changed in another window", "bad"],
} as const;

export class Saver extends EventTarget {
  private readonly outbox: Outbox<Letter>;
  private readonly tab = Math.random().toString(36).slice(2);
  private waiting: Letter | undefined;
  private unconfirmed: Tracing | undefined;
  private busy = false;
  private timer = 0;

  constructor(
    private readonly sheet: Sheet,
    private readonly path: string,
    private revision: number,
    stamp: string,
  ) {
    super();
    this.outbox = new Outbox(`tracing-${stamp}`, (letter) => letter.tab);
    sheet.addEventListener("change", () => this.note());
    window.addEventListener("online", () => this.send());
    byId("keep-mine").addEventListener("click", () => this.settle(false));
    byId("take-theirs").addEventListener("click", () => this.settle(true));
    const left = this.outbox.letters().at(-1);
    if (!left) return;
    [this.revision, this.unconfirmed] = [left.revision, left.sent];
    sheet.replace(left.tracing);
    this.outbox.remove(left);
  }

  get saved(): boolean {
    return !this.waiting;
  }

  private note(): void {
    const { tab, revision, unconfirmed: sent } = this;
    const tracing = structuredClone(this.sheet.tracing);
    this.waiting = { tab, at: Date.now(), revision, tracing, sent };
    if (byId("saving").dataset.state === "saved") this.show("saving");
    this.later(PAUSE_MS);
    this.outbox.add(this.waiting);
  }

  private later(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.send(), ms);
  }

  private async send(): Promise<void> {
    const letter = this.waiting;
    if (this.busy || !letter) return;
    this.busy = true;
    try {
      // Sending the same tracing again is harmless, and tells which revision it became.
      const tracing = this.unconfirmed ?? letter.tracing;
      this.unconfirmed = tracing;
      this.outbox.add({ ...letter, sent: tracing });
      const response = await call("PUT", this.path, { revision: this.revision, tracing });
      this.unconfirmed = undefined;
      if (response.ok) this.accept((await response.json()).revision, tracing);
      else if (response.status === 409) this.show("conflict");
      else this.show("conflict", `Not saved: ${await reasonOf(response)}`);
    } catch (error) {
      this.show(error instanceof SignedOut ? "signedOut" : "offline");
      this.later(RETRY_MS);
    } finally {
      this.busy = false;
    }
  }

  private accept(revision: number, tracing: Tracing): void {
    this.revision = revision;
    if (this.waiting?.tracing === tracing) {
      this.outbox.remove(this.waiting);
      this.waiting = undefined;
      this.show("saved");
    } else {
      this.note();
    }
    this.dispatchEvent(new Event("saved"));
  }

  /** Whichever version is given up stays one Undo away. */
  private async settle(takeTheirs: boolean): Promise<void> {
    const stored = await (await call("GET", this.path)).json();
    const mine = this.sheet.tracing;
    this.revision = stored.revision;
    this.sheet.replace(stored.tracing);
    if (!takeTheirs) this.sheet.replace(mine);
  }

  private show(state: keyof typeof STATES, reason?: string): void {
    const [text, tone] = STATES[state];
    Object.assign(byId("saving"), { textContent: reason ?? text, className: `tag ${tone}` });
    byId("saving").dataset.state = state;
    byId("conflict").hidden = state !== "conflict" || Boolean(reason);
  }
}
