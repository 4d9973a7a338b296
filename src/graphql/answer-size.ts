import { Refusal } from '../domain/errors.ts';
import { limits } from '../domain/limits.ts';
import { type Caller, ordinaryBytes } from '../guard/caller.ts';

/** Roughly what a value takes while its answer is being built. */
const valueBytes = 128;
const isPlain = (text: string) => !/[^ !#-[\]-~]/.test(text);

/** About the length of `value` as JSON in UTF-8, without making that. It stops counting past `most`. */
function jsonBytes(value: unknown, most: number): number {
  if (typeof value === 'string') {
    return isPlain(value) ? value.length + 2 : Buffer.byteLength(JSON.stringify(value));
  }
  if (typeof value !== 'object' || value === null) return 4;
  let bytes = 2;
  if (Array.isArray(value)) {
    for (const item of value) if (bytes <= most) bytes += 1 + jsonBytes(item, most - bytes);
  } else {
    for (const key in value) {
      if (bytes <= most) bytes += key.length + 4 + jsonBytes(value[key as keyof object], most - bytes);
    }
  }
  return bytes;
}

/**
 * Bounds an answer by what it comes to, whichever fields make it large: the values in its lists before they
 * are resolved, and its bytes before they are serialized. A large one takes room and costs points.
 */
export class AnswerSize {
  /** Once this is set the result is incomplete, and this must be sent in its place. */
  refusal: Refusal | undefined;
  readonly #caller: Caller;
  #values = 0;
  #bytes = 0;
  #isFinished = false;

  constructor(caller: Caller) {
    this.#caller = caller;
  }

  get values(): number {
    return this.#values;
  }

  /** For another attempt at the answer, or a subscription's next event. */
  restart(): void {
    this.#values = 0;
    this.#bytes = 0;
  }

  /** An error can end an answer while other parts are being read. Nobody would give back the room that those took. */
  finish(): void {
    this.#isFinished = true;
  }

  /** Like the two below, it tells whether the answer may go on. */
  addValues(count: number): boolean {
    this.#values += count;
    return this.#isAllowed();
  }

  addBytes(count: number): boolean {
    this.#bytes += count;
    return this.#isAllowed();
  }

  addJson(value: unknown): boolean {
    return !this.refusal && this.addBytes(jsonBytes(value, limits.answerBytes - this.#bytes));
  }

  #isAllowed(): boolean {
    if (this.#isFinished) return false;
    const room = Math.max(this.#bytes, this.#values * valueBytes);
    if (room > ordinaryBytes && !this.refusal) {
      this.refusal = this.#take(room);
      // At once, or large answers that are built side by side would all refuse each other.
      if (this.refusal) this.#caller.settle();
    }
    return !this.refusal;
  }

  #take(room: number): Refusal | undefined {
    const { answerBytes, answerValues } = limits;
    const exceeded =
      (this.#bytes > answerBytes && `${answerBytes} bytes in an answer`) ||
      (this.#values > answerValues && `${answerValues} values in the lists of an answer`);
    try {
      if (exceeded) return new Refusal('LIMIT_EXCEEDED', `The limit is ${exceeded}.`);
      this.#caller.holdAnswer(room);
      return undefined;
    } catch (error) {
      if (error instanceof Refusal) return error;
      throw error;
    }
  }
}
