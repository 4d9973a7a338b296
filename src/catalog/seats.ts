import { getHeapStatistics } from 'node:v8';
import { Refusal } from '../domain/errors.ts';
import { Budget, Hold, halfOfRoom } from '../guard/budget.ts';

export interface SeatLimits {
  readonly subscriptionsPerToken: number;
  readonly subscriptionsPerInstance: number;
}

export interface Subscriber {
  readonly token: string;
  readonly address: string;
  /** The size of its request, and of its parsed query, which stay in memory. */
  readonly requestBytes: number;
  readonly documentBytes: number;
}

/** So few are nobody's loss, and halving them would only defeat a small limit. */
const fewSeats = 8;
const fairShare = (room: number) => Math.max(halfOfRoom(room), Math.min(room, fewSeats));

const topicBytes = 900;
const everyClient = '*';

const wait = { retryAfterSeconds: 10 };
const overloaded = (message: string) => () => new Refusal('OVERLOADED', message, wait);
const limited = (message: string) => () => new Refusal('RATE_LIMITED', message, wait);

/** Room for subscriptions: by the operator's counts, and by the memory that they take. */
export class Seats {
  readonly #counted: Budget;
  readonly #memory = new Budget(0.6 * getHeapStatistics().heap_size_limit, [
    { share: halfOfRoom, refusal: overloaded("This tenant's subscriptions fill its share of memory.") },
    {
      share: (room) => 0.9 * room,
      refusal: limited('These subscriptions fill their share of memory.'),
    },
  ]);

  constructor({ subscriptionsPerToken: perToken, subscriptionsPerInstance: perInstance }: SeatLimits) {
    this.#counted = new Budget(perInstance, [
      {
        share: fairShare,
        refusal: overloaded(
          `The limit is ${perInstance} subscriptions on an instance, at 1 KB each, and half of those left for a tenant.`,
        ),
      },
      {
        share: (room) => Math.min(room, perToken),
        refusal: limited(`The limit is ${perToken} subscriptions for a token, at 1 KB each.`),
      },
      {
        share: fairShare,
        refusal: limited('The limit for a client is half of the subscriptions that its token has left.'),
      },
    ]);
  }

  /** Room for one lookup that a tenant's subscribers follow together. It may refuse. */
  takeTopic(tenantId: string): void {
    this.#memory.take([tenantId, everyClient], topicBytes);
  }

  freeTopic(tenantId: string): void {
    this.#memory.giveBack([tenantId, everyClient], topicBytes);
  }

  /** It may refuse. The function given back frees the seat. */
  take(tenantId: string, subscriber: Subscriber, keys: number): () => void {
    const { token, address, requestBytes, documentBytes } = subscriber;
    const counted = new Hold(this.#counted, [tenantId, token, address]);
    const memory = new Hold(this.#memory, [tenantId, address]);
    const free = () => {
      counted.release();
      memory.release();
    };
    try {
      counted.growTo(Math.max(1, Math.ceil(requestBytes / 1024)));
      memory.growTo(20_000 + 3 * requestBytes + documentBytes + 340 * keys);
    } catch (error) {
      free();
      throw error;
    }
    return free;
  }
}
