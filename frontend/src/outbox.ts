/** Work waits in the browser's storage until the server has it, so none is lost offline. */

/** Each letter has a key of its own, so that two tabs never overwrite each other's. */
export class Outbox<Letter extends { at: number }> {
  constructor(
    private readonly prefix: string,
    private readonly nameOf: (letter: Letter) => string,
  ) {}

  letters(): Letter[] {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(`${this.prefix}:`))
      .map((key): Letter => JSON.parse(localStorage.getItem(key) ?? ""))
      .sort((a, b) => a.at - b.at);
  }

  add(letter: Letter): void {
    localStorage.setItem(`${this.prefix}:${this.nameOf(letter)}`, JSON.stringify(letter));
  }

  remove(letter: Letter): void {
    localStorage.removeItem(`${this.prefix}:${this.nameOf(letter)}`);
  }
}
