/** A page that updates itself says so when it cannot, or its old figures would pass for new. */

export function reportFailedUpdates(): void {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad floating" });
  notice.role = "alert";

  function report(reason: string): void {
    const text = `This page could not be updated. ${reason}`;
    if (notice.textContent !== text) notice.textContent = text;
    if (!notice.isConnected) document.querySelector("main")?.append(notice);
  }

  document.addEventListener("htmx:sendError", () => report("Check the connection to Fissura."));
  document.addEventListener("htmx:responseError", (event) => {
    const { responseText } = (event as CustomEvent<{ xhr: XMLHttpRequest }>).detail.xhr;
    const page = new DOMParser().parseFromString(responseText, "text/html");
    report(page.querySelector("main .card p")?.textContent ?? "Reload it.");
  });
  document.addEventListener("htmx:beforeSwap", (event) => {
    if (!(event as CustomEvent<{ isError: boolean }>).detail.isError) notice.remove();
  });
}
