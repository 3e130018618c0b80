// Grades on their way to the facility. Each stays in the browser's storage until it has arrived,
// so neither an outage, an ended session nor a closed tab loses one.
import { call } from "../api.js";

const AGAIN_MS = 2000;
const PATIENCE_MS = 30000;
const NEVER = [404, 422];

export const keyOf = (tile) => `${tile.measurement_id}.${tile.name}`;

export class Outbox {
  /** The last word on each tile that has not been confirmed. */
  waiting = new Map();
  /** Why they are held up, if they are. */
  trouble = "";
  #sending = new Set();
  #api;
  #prefix;
  #tell;

  /** `tell` hears of every change, and is given the cause if some were refused for good. */
  constructor(api, grader, tell) {
    [this.#api, this.#prefix, this.#tell] = [api, `${JSON.stringify(["grade", api, grader])} `, tell];
    for (const [name, text] of stored(() => Object.entries(localStorage)) ?? []) {
      if (name.startsWith(this.#prefix)) this.waiting.set(name.slice(this.#prefix.length), JSON.parse(text));
    }
    for (const word of this.waiting.values()) this.#send(word.measurement_id);
  }

  /** A grade of null withdraws the last. */
  put({ measurement_id, result_id, name }, grade) {
    const word = { measurement_id, result_id, name, grade };
    this.waiting.set(keyOf(word), word);
    stored(() => localStorage.setItem(this.#prefix + keyOf(word), JSON.stringify(word)));
    this.#send(measurement_id);
  }

  // One request at a time for each image, so that an undo cannot overtake its grade.
  async #send(image) {
    if (this.#sending.has(image)) return;
    this.#sending.add(image);
    for (let words; (words = this.#of(image)).length; ) {
      const body = { result_id: words[0].result_id, grades: Object.fromEntries(words.map((word) => [word.name, word.grade])) };
      let refusal;
      try {
        await call("PATCH", `${this.#api}/measurements/${image}/grades`, body, { once: true, signal: AbortSignal.timeout(PATIENCE_MS) });
      } catch (error) {
        if (!NEVER.includes(error.status)) {
          this.trouble = error.status === 0 || error.name === "TimeoutError" ? "Cellwarden cannot be reached." : error.message;
          this.#tell();
          await new Promise((resolve) => setTimeout(resolve, AGAIN_MS));
          continue;
        }
        refusal = error.message;
      }
      for (const word of words.filter((word) => this.waiting.get(keyOf(word)) === word)) {
        this.waiting.delete(keyOf(word));
        stored(() => localStorage.removeItem(this.#prefix + keyOf(word)));
      }
      this.trouble = "";
      this.#tell(refusal);
    }
    this.#sending.delete(image);
  }

  #of(image) {
    const own = [...this.waiting.values()].filter((word) => word.measurement_id === image);
    return own.filter((word) => word.result_id === own[0].result_id);
  }
}

// A browser may forbid storage. The page's warning before it is left still holds then.
function stored(use) {
  try {
    return use();
  } catch {
    return null;
  }
}
