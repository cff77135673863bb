import htmx from "htmx.org";
import { drawCharts } from "./charts";
import { reportFailedUpdates } from "./updates";
import "./styles/index.css";

htmx.config.history = false;
htmx.config.defaultSettleDelay = 0;
reportFailedUpdates();
htmx.onLoad(drawCharts);

document.addEventListener("click", async (event) => {
  const button = (event.target as Element).closest<HTMLElement>("[data-copy], [data-print]");
  if (!button) return;
  if (button.dataset.copy === undefined) {
    window.print();
    return;
  }
  const field = document.getElementById(button.dataset.copy) as HTMLInputElement;
  field.select();
  // Browsers offer the clipboard only over HTTPS and on this machine.
  await navigator.clipboard?.writeText(field.value);
  button.textContent = navigator.clipboard ? "Copied" : "Press Ctrl-C";
});

document.addEventListener("submit", (event) => {
  const form = event.target as HTMLFormElement;
  if (form.ariaBusy) event.preventDefault();
  else if (form.method === "post") form.ariaBusy = "true";
});

window.addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

document.addEventListener("change", (event) => {
  (event.target as Element).closest<HTMLFormElement>("form[data-instant]")?.requestSubmit();
});

// Where the decimal mark is a point, a number field drops a comma, and 3,5 would become 35.
document.addEventListener("beforeinput", ({ target, data }) => {
  const field = target as HTMLInputElement;
  if (field.type !== "number" || !(0.5).toLocaleString().includes(".")) return;
  if (data?.includes(",")) field.setCustomValidity("Delete this, and use a point, not a comma.");
  else if (!data || data.includes(".")) field.setCustomValidity("");
});
