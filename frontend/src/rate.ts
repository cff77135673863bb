/** The rating page. It shows the next pair without waiting for the server. */

import { type Answer, Courier, type Hand, type Letter, type Pair } from "./courier";
import { Outbox } from "./outbox";
import { byId } from "./page";
import { Questionnaire } from "./questionnaire";
import { Zoom } from "./zoom";

interface Setup {
  next: string;
  store: string;
  answered: number;
  expected: number;
  kept: number;
  recent: (Pair & Answer)[];
}

const setup: Setup = JSON.parse(byId("setup").textContent);
const form = byId<HTMLFormElement>("rating");
const comment = byId<HTMLTextAreaElement>("comment");
const commentBox = byId<HTMLDetailsElement>("comment-box");
const frames = [byId("left"), byId("right")];
const questions = new Questionnaire(form);
const zoom = new Zoom(frames);
const outbox = new Outbox<Letter>(setup.store, (sent) => `${sent.assignment}:${sent.revision}`);

/** Every pair answered on this page, oldest first, in its latest revision. */
const done = new Map([...setup.recent, ...outbox.letters()].map((pair) => [pair.assignment, pair]));
const pictures = new Map<string, HTMLImageElement>();
const drafts = new Map<string, Omit<Answer, "revision"> & { spentMs: number }>();
let waiting: Pair[] = [];
let stepsBack = 0;
let shown: Pair | undefined;
let shownAt = 0;
let answered = setup.answered;
let ending: string | undefined;
let connection = "online";

function picture(path: string): HTMLImageElement {
  const known = pictures.get(path);
  const failed = known?.complete && !known.naturalWidth;
  if (known && !(failed && connection === "online")) return known;
  const image = Object.assign(new Image(), { src: path, draggable: false });
  image.addEventListener("load", render);
  image.addEventListener("error", () => setTimeout(render, 3000));
  pictures.set(path, image);
  return image;
}

function show(pair: Pair | undefined): void {
  if (shown && !done.has(shown.assignment)) {
    const spentMs = performance.now() - shownAt;
    drafts.set(shown.assignment, { answers: questions.answers(), comment: comment.value, spentMs });
  }
  shown = pair;
  shownAt = performance.now() - (drafts.get(pair?.assignment ?? "")?.spentMs ?? 0);
  const given = pair && (done.get(pair.assignment) ?? drafts.get(pair.assignment));
  questions.show(given?.answers ?? {});
  comment.value = given?.comment ?? "";
  commentBox.open = Boolean(comment.value);
  form.dataset.assignment = pair?.assignment ?? "";
  zoom.by(0);
}

function render(): void {
  const wanted = stepsBack ? [...done.values()].at(-stepsBack) : waiting[0];
  const images = wanted ? [picture(wanted.left), picture(wanted.right)] : [];
  // Nobody can answer for a pair that they cannot see.
  const pair = images.every((image) => image.naturalWidth) ? wanted : undefined;
  if (pair?.assignment !== shown?.assignment) show(pair);
  for (const [side, frame] of frames.entries()) {
    const image = pair && images[side];
    if (image) image.alt = `${side ? "Right" : "Left"} image of the pair`;
    if (frame.firstChild !== image) frame.replaceChildren(...(image ? [image] : []));
  }
  const kept = [...waiting, ...[...done.values()].slice(-setup.kept)].flatMap((p) => [
    p.left,
    p.right,
  ]);
  for (const path of pictures.keys()) if (!kept.includes(path)) pictures.delete(path);
  for (const path of waiting.flatMap((p) => [p.left, p.right])) picture(path);
  renderStatus(Boolean(wanted));
}

function renderStatus(hasPair: boolean): void {
  const unsent = outbox.letters().length;
  const over = !hasPair && ending !== undefined && !unsent;
  form.hidden = over;
  form.inert = !shown;
  byId("ending").hidden = !over;
  byId("ending-reason").textContent = ending || "There are no more pairs for you at the moment.";
  byId("revising").hidden = !stepsBack;
  byId("save").textContent = stepsBack ? "Save the change" : "Next pair";
  byId<HTMLButtonElement>("back").disabled = stepsBack >= Math.min(done.size, setup.kept);
  byId("offline").hidden = connection !== "offline";
  byId("signed-out").hidden = connection !== "signed-out";
  byId("unsent").textContent = String(unsent);
  const total = over && !ending ? answered : Math.max(setup.expected, answered + waiting.length);
  byId("count").textContent = `${answered} of ${over && !ending ? "" : "about "}${total} rated`;
  Object.assign(byId("progress"), { max: total || 1, value: answered });
}

const courier = new Courier(outbox, setup.next, {
  dealt(hand: Hand | null, reason = "") {
    const unanswered = (hand ? [hand, ...hand.ahead] : []).filter((p) => !done.has(p.assignment));
    // The pair on the screen stays, even if its lease ran out: a late answer is still kept.
    const current = hand ? waiting.slice(0, 1) : [];
    waiting = [...current, ...unanswered.filter((p) => p.assignment !== current[0]?.assignment)];
    answered = Math.max(answered, hand?.answered ?? 0);
    ending = hand ? undefined : reason;
    render();
  },
  refused(reason) {
    byId("all-saved").hidden = true;
    Object.assign(byId("refused"), {
      hidden: false,
      textContent: `An answer was not saved. ${reason}`,
    });
  },
  connection(state) {
    connection = state;
    render();
  },
});

function save(): void {
  if (!shown) return;
  if (!questions.complete) {
    form.reportValidity();
    return;
  }
  const { assignment, left, right } = shown;
  const revision = (done.get(assignment)?.revision ?? 0) + 1;
  const seconds = (performance.now() - shownAt) / 1000;
  const answer = { answers: questions.answers(), revision, comment: comment.value };
  const letter = { assignment, left, right, ...answer, seconds, at: Date.now() };
  outbox.add(letter);
  done.set(assignment, letter);
  waiting = waiting.filter((pair) => pair.assignment !== assignment);
  answered += Number(revision === 1);
  step(-stepsBack);
  void courier.run();
}

function step(back: number): void {
  stepsBack = Math.max(0, Math.min(stepsBack + back, done.size, setup.kept));
  (document.activeElement as HTMLElement).blur(); // Enter then saves, and presses no button again.
  render();
}

/** The last answer moves on by itself, unless the rater is revising or writing a comment. */
function afterAnswer(): void {
  if (questions.complete && !stepsBack && !commentBox.open) save();
  else questions.moveOn();
}

const KEYS: Record<string, () => void> = {
  Backspace: () => (!stepsBack && questions.undo()) || step(1),
  Escape: () => step(-stepsBack),
  c: () => {
    commentBox.open = true;
    comment.focus();
  },
  "+": () => zoom.by(1.5),
  "=": () => zoom.by(1.5),
  "-": () => zoom.by(1 / 1.5),
  w: () => zoom.pan(0, -0.2),
  a: () => zoom.pan(-0.2, 0),
  s: () => zoom.pan(0, 0.2),
  d: () => zoom.pan(0.2, 0),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const target = event.target as Element;
  if (target === comment) {
    if (event.key === "Escape") comment.blur();
    return;
  }
  // On some keyboards the top row needs Shift for its digits, so the key's place counts too.
  const digit = /^(?:Digit)?(\d)$/.exec(/^\d$/.test(event.key) ? event.key : event.code)?.[1];
  if (digit && !(event.key in KEYS)) {
    if (!event.repeat && shown && questions.press(digit)) afterAnswer();
  } else if (event.key === "Enter" && !target.closest("a, button, summary")) save();
  else if (event.key in KEYS) KEYS[event.key]?.();
  else return;
  event.preventDefault();
});

let pressed = false;
form.addEventListener("pointerdown", () => {
  pressed = true;
});
form.addEventListener("keydown", () => {
  pressed = false;
});
form.addEventListener("mousedown", (event) => {
  // The second half of a double click must not answer the pair that the first half brought up.
  if (event.detail > 1 && performance.now() - shownAt < 400) pressed = false;
});
form.addEventListener("click", (event) => {
  const onChoice = (event.target as Element).matches("input[type=radio]");
  if (onChoice && pressed) afterAnswer();
  else if (onChoice && event.detail > 1) event.preventDefault();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  event.stopPropagation();
  save();
});
byId("back").addEventListener("click", () => step(1));
byId("return").addEventListener("click", () => step(-stepsBack));
byId("zoom-in").addEventListener("click", () => zoom.by(1.5));
byId("zoom-out").addEventListener("click", () => zoom.by(1 / 1.5));

render();
void courier.run();
