/** Answers wait in the browser's storage until the server has them, so none is lost offline. */

export interface Answer {
  answers: Record<string, number | null>;
  revision: number;
  comment: string;
}

export interface Pair {
  assignment: string;
  left: string;
  right: string;
}

export type Letter = Pair & Answer & { seconds: number; at: number };

/** Each answer has a key of its own, so that two tabs never overwrite each other's. */
export class Outbox {
  constructor(private readonly prefix: string) {}

  letters(): Letter[] {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(`${this.prefix}:`))
      .map((key): Letter => JSON.parse(localStorage.getItem(key) ?? ""))
      .sort((a, b) => a.at - b.at);
  }

  add(letter: Letter): void {
    localStorage.setItem(this.key(letter), JSON.stringify(letter));
  }

  remove(letter: Letter): void {
    localStorage.removeItem(this.key(letter));
  }

  private key(letter: Letter): string {
    return `${this.prefix}:${letter.assignment}:${letter.revision}`;
  }
}
