import { sleep } from "../base/async.js";
import { Turn } from "../base/turn.js";

const LOOK_EVERY_MS = 10;
const MAX_WAIT_MS = 20_000;
/** Each holds the first chunk of its body meanwhile. */
const MAX_WAITING = 128;

interface Place {
  /** It may shrink, once the body has been read. */
  readonly body: { readonly size: number };
  readonly turn: Turn;
  isAdmitted: boolean;
}

/** Lets requests in by their order, while their bodies together are within a limit. The first always goes. */
export class BytesInFlight {
  readonly #limit: number;
  #line: Place[] = [];

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** `undefined` if there was no room in time. */
  async admit<T>(body: Place["body"], work: () => Promise<T>): Promise<T | undefined> {
    this.#line = this.#line.filter(({ turn }) => !turn.isOver);
    const place: Place = { body, turn: new Turn(), isAdmitted: false };
    const waiting = this.#line.filter(({ isAdmitted }) => !isAdmitted);
    if (waiting.length >= MAX_WAITING) {
      // They may all have been cancelled, which only one who waits finds out.
      await Promise.race([waiting[0]?.turn.over(), sleep(MAX_WAIT_MS / 5)]);
      return undefined;
    }
    this.#line.push(place);
    return place.turn.run(async () => ((await this.#wait(place)) ? work() : undefined));
  }

  /** Each waits on a timer of its own, since workerd may end any other request without a word. */
  async #wait(place: Place): Promise<boolean> {
    let watched: Place | undefined;
    for (let waited = 0; waited < MAX_WAIT_MS && !place.turn.isOver; waited += LOOK_EVERY_MS) {
      const ahead = this.#line.slice(0, this.#line.indexOf(place)).filter(({ turn }) => !turn.isOver);
      const bytes = ahead.reduce((sum, { body }) => sum + body.size, place.body.size);
      place.isAdmitted = ahead.length === 0 || bytes <= this.#limit;
      if (place.isAdmitted) return true;
      // A turn that is watched ends when its request falls silent.
      if (watched !== ahead[0]) void ahead[0]?.turn.over();
      watched = ahead[0];
      await sleep(LOOK_EVERY_MS);
    }
    return false;
  }
}
