export const byId = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;

/** Shows the element with this text, or hides it if there is none. */
export function say(element: HTMLElement, text: string): void {
  element.textContent = text;
  element.hidden = !text;
}
