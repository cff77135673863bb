/** The review page: one patch at a time, from the queue or from the map. */

import { byId, say } from "../page";
import { call, reasonOf } from "../server";
import { type Edit, Edits, type Patch, type Revision } from "./edits";
import { Pen } from "./pen";
import { showSaving } from "./saving";
import { flipped, remember, remembered, type Viewer } from "./viewer";

const ERASER = 2.5;

export function startReview(viewer: Viewer, root: HTMLElement): void {
  const input = (name: string) => document.querySelector(`[name=${name}]`) as HTMLInputElement;
  const button = (name: string) => byId<HTMLButtonElement>(name);
  const [overlay, notice, skipped] = [input("overlay"), byId("notice"), [] as number[]];
  const alternatives = root.dataset.alternatives?.split(" ") ?? [];
  let patch: Patch | undefined;
  let dealing = false;

  const edits = new Edits(root.dataset.store ?? "", {
    changed(latest, edit) {
      if (!edit || latest.id === patch?.id) show(latest);
      if (edit?.action === "accept" && latest.id === patch?.id) void open();
      else viewer.reloadJoints();
      viewer.map.once("rendercomplete", () => pen.showUnsaved(edits.waiting()));
      byId("standing").dispatchEvent(new Event("changed"));
    },
    state(state, reason = "") {
      showSaving(state);
      byId("conflict").hidden = state !== "conflict";
      say(state === "conflict" ? byId("conflict-reason") : notice, reason);
    },
  });
  const pen = new Pen(viewer, {
    edit() {
      const width = input("width").valueAsNumber;
      return byId<HTMLInputElement>("erase").checked
        ? { action: "erase", width_px: ERASER * width }
        : { action: "draw", width_px: width };
    },
    drew: make,
    pointed(place) {
      const [x, y] = flipped(place);
      void open({ at: { x, y } });
    },
  });

  function make(edit: Edit): void {
    const leaving = edits.waiting(patch).at(-1)?.action === "accept" && edit.action === "accept";
    if (!patch || dealing || leaving) return;
    edits.add(patch, edit);
    leaveAlternative();
    pen.showUnsaved(edits.waiting());
    button("undo").disabled = false;
  }

  function show(latest: Patch | undefined): void {
    if (latest?.id !== patch?.id) pen.frame(latest);
    patch = latest;
    remember("open", latest ? `${latest.box[1]}_${latest.box[0]}` : null);
    byId("patch").hidden = !latest;
    byId("finished").hidden = Boolean(latest);
    if (!latest) return;
    if (String(latest.assessment) !== root.dataset.assessment) location.reload(); // New maps.
    const [last] = latest.history;
    const why = latest.spot_check ? "Spot check, drawn by lot" : `Risk ${latest.risk.toFixed(2)}`;
    say(byId("place"), latest.place);
    say(byId("why"), `${why} \u00b7 ${latest.zone}${last?.checked ? " \u00b7 Checked" : ""}`);
    say(byId("notes"), latest.notes.map((note) => `Marked on site: ${note}`).join("\n"));
    button("undo").disabled = (last?.before ?? null) === null && !edits.waiting(latest).length;
    byId("history").replaceChildren(...[...latest.history, undefined].map(step));
  }

  function step(revision: Revision | undefined, index: number): HTMLElement {
    const item = byId<HTMLTemplateElement>("step").content.firstElementChild?.cloneNode(true);
    const [text, restore] = (item as HTMLElement).children as unknown as [HTMLElement, HTMLElement];
    const when = revision && new Date(revision.created_at).toLocaleString();
    text.textContent = revision
      ? `${revision.number}. ${revision.did}: ${revision.author ?? "Fissura"}, ${when}`
      : "The model's joints";
    restore.hidden = index === 0;
    restore.onclick = () => make({ action: "restore", number: revision?.number ?? 0 });
    return item as HTMLElement;
  }

  async function open(wish: object = {}): Promise<void> {
    if (dealing) return;
    dealing = true;
    const queue = { order: input("order").value, zone: input("zone").value, skip: skipped };
    try {
      const response = await call("POST", `/api/surveys/${viewer.setup.id}/next/`, {
        ...queue,
        ...wish,
      });
      say(notice, response.ok ? "" : await reasonOf(response));
      if (!response.ok) return;
      const dealt: Patch | undefined = response.status === 204 ? undefined : await response.json();
      if (dealt && !dealt.spot_check && !dealt.notes.length) input("zone").value = dealt.zone;
      leaveAlternative();
      show(dealt);
      viewer.reloadJoints();
    } catch {
      say(notice, "The server is not answering, so no other patch can be opened yet.");
    } finally {
      dealing = false;
    }
  }

  function showOverlay(name: string): void {
    overlay.value = name;
    overlay.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /** It hides the joints, which are what is drawn on and accepted. */
  function leaveAlternative(): boolean {
    const shown = alternatives.includes(overlay.value);
    if (shown) showOverlay("");
    return shown;
  }

  const actions: Record<string, () => void> = {
    accept() {
      if (!leaveAlternative()) make({ action: "accept" });
      else say(notice, "Accept keeps these joints. To keep an alternative, adopt it first.");
    },
    undo: () => make({ action: "undo" }),
    adopt: () => make({ action: "adopt", alternative: overlay.value }),
    alternative: () => showOverlay(alternatives[alternatives.indexOf(overlay.value) + 1] ?? ""),
    skip() {
      if (patch) skipped.push(patch.id);
      skipped.splice(0, skipped.length - 500);
      void open();
    },
    again() {
      skipped.length = 0;
      void open();
    },
    keep: () => edits.resolve(true),
    discard() {
      edits.resolve(false);
      pen.showUnsaved(edits.waiting());
    },
  };
  for (const [name, act] of Object.entries(actions)) button(name).addEventListener("click", act);
  for (const name of ["order", "zone"]) input(name).addEventListener("change", () => open());
  const offerAdopting = () => {
    button("adopt").disabled = !alternatives.includes(overlay.value);
  };
  overlay.addEventListener("input", offerAdopting);
  offerAdopting();

  document.addEventListener("keydown", (event) => {
    const undoing = (event.ctrlKey || event.metaKey) && event.key === "z";
    if (event.key === "Escape") pen.abort();
    if (event.repeat || (!undoing && (event.ctrlKey || event.metaKey || event.altKey))) return;
    const key = CSS.escape(undoing ? "u" : event.key);
    const control = document.querySelector<HTMLElement>(`[aria-keyshortcuts="${key}" i]`);
    if (!control) return;
    event.preventDefault();
    if (control.checkVisibility()) control.click();
  });

  const [x = NaN, y = NaN] = (remembered("open") ?? "").split("_").map(Number);
  pen.showUnsaved(edits.waiting());
  void open(Number.isFinite(x + y) ? { at: { x, y } } : {})
    .then(() => (patch ? undefined : open()))
    .then(() => edits.run());
}
