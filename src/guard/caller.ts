import { Refusal } from '../domain/errors.ts';
import { Budget, Hold, halfOfRoom } from './budget.ts';
import type { RateLimits } from './rate-limits.ts';

/** A body or an answer up to this size takes no room while it is being worked on. */
export const ordinaryBytes = 64 * 1024;
/** Past this, each KB of a body or an answer costs a point. */
const freeBytes = 256 * 1024;

/** A lone client gets a quarter, which must hold the largest that there can be. */
function roomFor(what: string, megabytes: number): Budget {
  const wait = { retryAfterSeconds: 1 };
  return new Budget(megabytes * 1024 * 1024, [
    {
      share: halfOfRoom,
      refusal: () => new Refusal('OVERLOADED', `This tenant's ${what} fill its share of memory.`, wait),
    },
    {
      share: halfOfRoom,
      refusal: () => new Refusal('RATE_LIMITED', `This client's ${what} fill its share of memory.`, wait),
    },
  ]);
}

/** What all the requests of a process draw on. */
export class Allowances {
  readonly rates: RateLimits;
  readonly bodies = roomFor('request bodies', 64);
  readonly answers = roomFor('large or unread answers', 128);

  constructor(rates: RateLimits) {
    this.rates = rates;
  }
}

interface Identity {
  readonly tenantId: string;
  readonly canWrite: boolean;
}

/** One request's use of points and of room. An ordinary warm read uses neither. */
export class Caller {
  readonly #allowances: Allowances;
  readonly #identity: Identity;
  readonly #findAddress: () => string;
  #address: string | undefined;
  #body: Hold | undefined;
  #answer: Hold | undefined;
  #isAdmitted = false;
  #owed = 0;

  constructor(allowances: Allowances, identity: Identity, findAddress: () => string) {
    this.#allowances = allowances;
    this.#identity = identity;
    this.#findAddress = findAddress;
  }

  get address(): string {
    this.#address ??= this.#findAddress();
    return this.#address;
  }

  get holdsAnswer(): boolean {
    return (this.#answer?.amount ?? 0) > 0;
  }

  /** Pays for work before it is done. It may refuse. */
  charge(points: number): void {
    this.#allowances.rates.charge(this.#identity.tenantId, this.address, points);
    this.#isAdmitted = true;
  }

  /** For work whose cost shows as it is done. It is paid at the end, so that no request refuses itself. */
  owe(points: number): void {
    this.#owed += points;
  }

  /** Takes room for a body of this size in all. It may refuse. */
  holdBody(bytes: number): void {
    this.#body ??= this.#open(this.#allowances.bodies);
    this.#grow(this.#body, bytes);
  }

  /** Takes room for an answer of this size in all. It may refuse. */
  holdAnswer(bytes: number): void {
    this.#answer ??= this.#open(this.#allowances.answers);
    this.#grow(this.#answer, bytes);
  }

  /** Passes the answer's room to whoever waits for the client to read it. It may refuse if none was taken. */
  handOver(bytes: number): Hold {
    const hold = this.#answer ?? this.#open(this.#allowances.answers);
    if (hold.amount === 0) this.#grow(hold, bytes);
    this.#answer = undefined;
    return hold;
  }

  /** Gives back all room and pays what is owed. A subscription does so after each event. */
  settle(): void {
    this.#body?.release();
    this.#answer?.release();
    this.#isAdmitted = false;
    if (this.#owed > 0) this.#allowances.rates.debit(this.#identity.tenantId, this.address, this.#owed);
    this.#owed = 0;
  }

  /** A tenant's writers count apart from its readers, whose token is public. */
  #open(budget: Budget): Hold {
    const { tenantId, canWrite } = this.#identity;
    return new Hold(budget, [canWrite ? `${tenantId} writers` : tenantId, this.address]);
  }

  #grow(hold: Hold, bytes: number): void {
    const paidFor = Math.max(hold.amount, freeBytes);
    if (bytes > paidFor && !this.#isAdmitted) this.charge(0);
    hold.growTo(bytes);
    if (bytes > paidFor) this.owe((bytes - paidFor) / 1024);
  }
}
