/** What the workers say of the tracing: its matches, and proposed traces. */

import { byId, say } from "../page";
import { call, RETRY_MS, reasonOf } from "../server";
import { distance, inverse, type Point, through } from "./perspective";
import type { Saver } from "./saver";
import { rounded, type Sheet, toFractions } from "./tracing";

const POLL_MS = 400;
const TRACED_SHARE = 0.02;
const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** The panel is dimmed while it is older than the drawing. */
export function showMatches(sheet: Sheet, saver: Saver, id: number): void {
  const panel = byId("matches");
  let latest = 0;
  const fetchPanel = async () => {
    const mine = ++latest;
    while (mine === latest) {
      const response = await fetch(`/queries/${id}/live/`).catch(() => undefined);
      const html = response?.ok && !response.redirected && (await response.text());
      if (html && mine === latest) panel.innerHTML = html;
      if (html && response.status === 200) break;
      await pause(html ? POLL_MS : RETRY_MS);
    }
    if (mine === latest) panel.classList.toggle("stale", !saver.saved);
  };
  sheet.addEventListener("change", () => panel.classList.add("stale"));
  saver.addEventListener("saved", fetchPanel);
  fetchPanel();
}

async function proposed(path: string, status: HTMLElement): Promise<Point[][] | null> {
  let response = await call("POST", path);
  while (response.ok) {
    const job = await response.json();
    const working = job.progress ? `Looking: ${Math.round(100 * job.progress)} %` : "Starting.";
    say(status, job.unfinished ? working : job.message);
    if (!job.unfinished) return job.lines;
    await pause(POLL_MS);
    response = await call("GET", path);
  }
  say(status, await reasonOf(response));
  return null;
}

export function offerProposals(sheet: Sheet, saver: Saver, id: number): void {
  const [button, status] = [byId<HTMLButtonElement>("propose"), byId("proposing")];
  button.addEventListener("click", async () => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    try {
      say(status, "Waiting for the drawing to be saved.");
      while (!saver.saved) await pause(POLL_MS / 4);
      const lines = await proposed(`/api/queries/${id}/proposals/`, status);
      const { tracing } = sheet;
      const toPhoto = toFractions(tracing);
      if (!lines || !toPhoto) return;
      const toMetres = inverse(toPhoto);
      const traced = tracing.cracks.flatMap((crack) => crack.points_m);
      const reach = TRACED_SHARE * Math.hypot(...(tracing.size_m ?? []));
      const isNew = (line: Point[]) =>
        line.some((p) => traced.every((q) => distance(p, q) > reach));
      tracing.proposals_m = lines
        .map((line) => line.map((point) => rounded(through(toMetres, point))))
        .filter(isNew);
      sheet.commit();
    } catch {
      say(status, "The server did not answer. Try again.");
    } finally {
      button.ariaDisabled = null;
    }
  });
}
