/** Sends a survey's files a piece at a time, and goes on from wherever the server has got to. */

import { byId, say } from "./page";
import { call, RETRY_MS, reasonOf, SignedOut, Unavailable } from "./server";

interface Upload {
  id: number;
  name: string;
  size: number;
  stamp: string;
  received: number;
}

interface Survey {
  id: number;
  url: string;
  uploads: Upload[];
}

class Refusal extends Error {}

const PIECE_BYTES = 8 * 2 ** 20;
const form = byId<HTMLFormElement>("upload");
const api = form.dataset.api ?? "";
const picker = byId<HTMLInputElement>("files");
const button = form.querySelector("button") as HTMLElement;
const meter = byId<HTMLProgressElement>("sent");
const [news, fault] = [byId("sending"), byId("fault")];
const fields = [...form.querySelectorAll<HTMLInputElement>("[name]")];

const announced = (file: File) => ({
  name: file.name,
  size: file.size,
  stamp: String(file.lastModified),
});
const megabytes = (bytes: number) => Math.ceil(bytes / 1e6).toLocaleString("en");
const stay = (event: Event) => event.preventDefault();

function tell(text: string, look = ""): void {
  say(news, text);
  news.className = look;
}

async function surveyFor(files: File[]): Promise<Survey> {
  if (form.dataset.survey) return answer(await call("GET", `${api}${form.dataset.survey}/`));
  const given = [...new FormData(form)].filter(([, value]) => value !== "");
  const body = { ...Object.fromEntries(given), uploads: files.map(announced) };
  const survey: Survey = await answer(await call("POST", api, body));
  form.dataset.survey = String(survey.id);
  history.replaceState(null, "", survey.url); // Reloading now offers to resume.
  for (const field of fields) field.disabled = true;
  return survey;
}

async function answer<T>(response: Response): Promise<T> {
  if (response.ok) return response.json();
  if (response.status !== 400) throw new Refusal(await reasonOf(response));
  const faults = Object.entries<unknown>(await response.json()).map(([name, reasons]) => {
    const label = fields.find((field) => field.name === name)?.labels?.[0]?.textContent;
    return `${label ?? name}: ${Array.isArray(reasons) ? reasons.join(" ") : JSON.stringify(reasons)}`;
  });
  throw new Refusal(faults.join("\n"));
}

async function send(survey: Survey, files: File[]): Promise<void> {
  const waiting = survey.uploads.filter((upload) => upload.received < upload.size);
  const unused = [...files];
  const pairs = waiting.map((upload) => {
    const same = (file: File) =>
      Object.entries(announced(file)).every(
        ([key, value]) => upload[key as keyof Upload] === value,
      );
    const [file] = unused.some(same) ? unused.splice(unused.findIndex(same), 1) : [];
    if (!file) throw new Refusal(`Choose ${upload.name}, unchanged since its upload began.`);
    return { upload, file };
  });
  const total = (key: "size" | "received") => survey.uploads.reduce((sum, u) => sum + u[key], 0);
  const [began, before] = [performance.now(), total("received")];
  Object.assign(meter, { hidden: false, value: before / total("size") });
  tell(`Sending ${megabytes(total("size") - before)} MB.`);
  news.scrollIntoView({ block: "nearest" });
  for (const { upload, file } of pairs) {
    while (upload.received < upload.size) {
      const piece = file.slice(upload.received, upload.received + PIECE_BYTES);
      const content = await piece.arrayBuffer().catch(() => {
        throw new Refusal(`${file.name} can no longer be read. Choose it again.`);
      });
      try {
        const path = `/api/uploads/${upload.id}/?offset=${upload.received}`;
        Object.assign(upload, await answer(await call("PUT", path, new Blob([content]))));
      } catch (error) {
        if (error instanceof Refusal || error instanceof SignedOut) throw error;
        const cause = error instanceof Unavailable ? error.message : "The server is not answering.";
        tell(`${cause} The upload will go on by itself, if this page stays open.`, "notice fair");
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
        continue;
      }
      const [sent, size] = [total("received"), total("size")];
      const minutes = ((performance.now() - began) * (size - sent)) / (sent - before) / 60000;
      meter.value = sent / size;
      const left = minutes > 1.5 ? `about ${Math.round(minutes)} minutes` : "under two minutes";
      tell(`${megabytes(sent)} of ${megabytes(size)} MB sent, ${left} left.`);
    }
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  event.stopPropagation();
  if (form.ariaBusy) return;
  form.ariaBusy = button.ariaDisabled = "true";
  say(fault, "");
  window.addEventListener("beforeunload", stay);
  try {
    const files = [...(picker.files ?? [])];
    const survey = await surveyFor(files);
    await send(survey, files);
    window.removeEventListener("beforeunload", stay);
    location.replace(survey.url);
  } catch (error) {
    const lost =
      error instanceof SignedOut
        ? "You have been signed out. Sign in in another tab, and try again."
        : "The server is not answering. Try again.";
    tell("");
    say(fault, error instanceof Refusal || error instanceof Unavailable ? error.message : lost);
    window.removeEventListener("beforeunload", stay);
    form.ariaBusy = button.ariaDisabled = null;
  }
});

/** Only the settings that suit the kind of file are shown, and sent. */
function suitSource(): void {
  const source = String(new FormData(form).get("source"));
  for (const field of form.dataset.survey ? [] : fields.filter(({ dataset }) => dataset.for)) {
    field.disabled = !field.dataset.for?.includes(source);
    (field.closest(".field") as HTMLElement).hidden = field.disabled;
  }
}

form.addEventListener("change", suitSource);
suitSource();

picker.addEventListener("change", () => {
  const title = fields.find((field) => field.name === "title");
  const name = picker.files?.[0]?.name ?? "";
  // As a default, it gives way to a title that was typed, and follows the file until then.
  if (title) title.defaultValue = name.replace(/\.[^.]*$/, "");
  for (const field of fields) {
    const { neededFor } = field.dataset;
    if (neededFor) field.required = new RegExp(neededFor, "i").test(name);
  }
});

// A browser cannot point at a wrong field that is folded away.
for (const field of fields) {
  field.addEventListener("invalid", () => field.closest("details")?.setAttribute("open", ""));
}
