/** A page that updates itself says so when it cannot, or its old figures would pass for new. */

export function reportFailedUpdates(): void {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad floating" });
  notice.role = "alert";

  function report(reason: string): void {
    const text = `This page could not be updated. ${reason}`;
    if (notice.textContent !== text) notice.textContent = text;
    if (!notice.isConnected) document.querySelector("main")?.append(notice);
  }

  document.addEventListener("htmx:error", () => report("Check the connection to Fissura."));
  document.addEventListener("htmx:after:request", (event) => {
    const { response, text = "" } = event.detail.ctx;
    if (response?.raw.ok) return notice.remove();
    event.preventDefault(); // The error's page would take the place of what is showing.
    const page = new DOMParser().parseFromString(text, "text/html");
    report(page.querySelector("main .card p")?.textContent ?? "Reload it.");
  });
}
