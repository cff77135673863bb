/** Sends waiting answers in order, fetches pairs, and tries again until the server answers. */

import type { Letter, Outbox, Pair } from "./outbox";

export type Hand = Pair & { ahead: Pair[]; answered: number };

export interface Listener {
  /** The pairs that the server holds for this rater, or none, with the reason if there is one. */
  dealt(hand: Hand | null, reason?: string): void;
  refused(reason: string): void;
  connection(state: "online" | "offline" | "signed-out"): void;
}

const AHEAD = "?ahead=4";
const RETRY_MS = 3000;
const TIMEOUT_MS = 15000;
const IDLE_MS = 20000;
const OVERTAKEN = "The pair was answered in another window. Reload this page to change it.";

class SignedOut extends Error {}

async function call(method: string, path: string, body?: object): Promise<Response> {
  const token = document.cookie.match(/(?:^|; )fissura_csrf=([^;]+)/)?.[1] ?? "";
  const response = await fetch(path + AHEAD, {
    method,
    headers: { "Content-Type": "application/json", "X-CSRFToken": token },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.status === 401 || response.status === 403) throw new SignedOut();
  // Anything else came from a proxy or a passing fault, and is worth another try.
  if (!response.ok && ![400, 404, 409].includes(response.status)) throw new Error();
  return response;
}

async function reasonOf(response: Response): Promise<string> {
  const body = await response.json();
  return body.detail ?? JSON.stringify(body);
}

export class Courier {
  private busy = false;
  private retry = 0;

  constructor(
    private readonly outbox: Outbox,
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
    const path = `/api/assignments/${letter.assignment}/rating/`;
    const response = await call("PUT", path, { answers, revision, seconds, comment });
    const next: Hand | null = response.ok ? (await response.json()).next : null;
    if (!response.ok) this.listener.refused(await reasonOf(response));
    if (response.headers.has("Fissura-Overtaken")) this.listener.refused(OVERTAKEN);
    this.outbox.remove(letter);
    if (next) this.listener.dealt(next);
    return next !== null;
  }

  private async ask(): Promise<boolean> {
    const response = await call("POST", this.nextPath);
    if (!response.ok) this.listener.dealt(null, await reasonOf(response));
    else this.listener.dealt(response.status === 204 ? null : await response.json());
    // The campaign may open again, or another rater's lease may run out.
    if (response.status !== 200) this.retry = setTimeout(() => this.run(), IDLE_MS);
    return true;
  }
}
