/** Saves a reviewer's edits in order. Each waits in the browser until the server has it. */

import { Outbox } from "../outbox";
import { call, RETRY_MS, reasonOf, SignedOut } from "../server";
import type { Saving } from "./saving";

export interface Revision {
  number: number;
  did: string;
  author: string | null;
  created_at: string;
  checked: boolean;
  before: number | null;
}

export interface Patch {
  id: number;
  place: string;
  box: [top: number, left: number, bottom: number, right: number];
  zone: string;
  risk: number;
  spot_check: boolean;
  assessment: number;
  notes: string[];
  history: Revision[];
}

export interface Edit {
  action: "draw" | "erase" | "adopt" | "accept" | "undo" | "restore";
  points?: number[][];
  width_px?: number;
  alternative?: string;
  number?: number;
}

export type Letter = Edit & {
  patch: number;
  base: number;
  assessment: number;
  key: string;
  at: number;
};

export interface Listener {
  /** The patch as the server now has it, and the edit that made it so, if it was ours. */
  changed(patch: Patch, edit?: Edit): void;
  state(state: Saving, reason?: string): void;
}

export class Edits {
  private readonly outbox: Outbox<Letter>;
  private sending: Letter | undefined;
  private disputed: Patch | undefined;
  private retry = 0;

  constructor(
    store: string,
    private readonly listener: Listener,
  ) {
    this.outbox = new Outbox(store, (letter) => letter.key);
    window.addEventListener("online", () => this.run());
  }

  waiting(patch?: Patch): Letter[] {
    return this.outbox.letters().filter((letter) => !patch || letter.patch === patch.id);
  }

  add(patch: Patch, edit: Edit): void {
    const last = this.waiting(patch).at(-1);
    if (
      edit.action === "undo" &&
      last &&
      last.action !== "undo" &&
      last.key !== this.sending?.key
    ) {
      this.outbox.remove(last);
    } else {
      this.outbox.add({
        ...edit,
        patch: patch.id,
        base: last ? last.base + 1 : (patch.history[0]?.number ?? 0),
        assessment: patch.assessment,
        key: crypto.getRandomValues(new Uint32Array(3)).join("-"),
        at: Math.max(Date.now(), (last?.at ?? 0) + 1),
      });
    }
    void this.run();
  }

  /** After a conflict, our lines go on top of the other's work, or are dropped. */
  resolve(keep: boolean): void {
    const patch = this.disputed;
    if (!patch) return;
    const letters = this.waiting(patch);
    for (const letter of letters) this.outbox.remove(letter);
    for (const letter of letters) if (keep && letter.points) this.add(patch, letter);
    this.disputed = undefined;
    void this.run();
  }

  async run(): Promise<void> {
    if (this.sending || this.disputed) return;
    clearTimeout(this.retry);
    let reason = "";
    try {
      for (let [letter] = this.waiting(); letter && !this.disputed; [letter] = this.waiting()) {
        this.sending = letter;
        this.listener.state("saving");
        reason = (await this.send(letter)) || reason;
      }
      this.listener.state(this.disputed ? "conflict" : "saved", reason);
    } catch (error) {
      this.listener.state(error instanceof SignedOut ? "signed-out" : "offline");
      this.retry = setTimeout(() => this.run(), RETRY_MS);
    } finally {
      this.sending = undefined;
    }
  }

  /** Returns why it was refused, if it was. */
  private async send(letter: Letter): Promise<string> {
    const path = `/api/patches/${letter.patch}/`;
    const response = await call("POST", path, letter);
    if (response.ok) {
      const saved: Patch = await response.json();
      this.outbox.remove(letter);
      this.listener.changed(saved, letter);
      return "";
    }
    const reason = await reasonOf(response);
    if (response.status !== 409) {
      this.outbox.remove(letter);
      return reason;
    }
    const theirs: Patch = await (await call("GET", path)).json();
    const ours = this.waiting(theirs);
    if (ours.some((waiting) => waiting.points)) this.disputed = theirs;
    else for (const waiting of ours) this.outbox.remove(waiting);
    this.listener.changed(theirs);
    return reason;
  }
}
