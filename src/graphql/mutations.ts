import type { Grant } from '../auth/grant.ts';
import { Writing, type WritingServices } from '../catalog/writing.ts';
import { unavailable } from '../domain/errors.ts';
import { limits } from '../domain/limits.ts';
import type { Caller } from '../guard/caller.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import { requireWrite } from './access.ts';

interface Requester {
  readonly services: WritingServices;
  readonly grant: Grant;
  readonly caller: Caller;
  readonly tenant: Tenant;
  readonly staleForMs: number | undefined;
}

/**
 * One request's mutation fields. Each runs once, by its response key: when the fast lane meets an error,
 * Yoga runs the request again to word it.
 */
export class Mutations {
  /** One has run to its end, so that sending the request again would repeat it. */
  hasWritten = false;
  /** They may have committed something that this instance has not learned of yet. */
  areAhead = false;
  readonly #requester: Requester;
  #outcomes: Map<string | number, Promise<unknown>> | undefined;
  #writing: Writing | undefined;

  constructor(requester: Requester) {
    this.#requester = requester;
  }

  once<Result>(responseKey: string | number, mutate: () => Promise<Result>): Promise<Result> {
    this.#outcomes ??= new Map();
    const outcome = this.#outcomes.get(responseKey) ?? mutate();
    this.#outcomes.set(responseKey, outcome);
    return outcome as Promise<Result>;
  }

  /** For a field that changes the catalog, and is charged for so many rows. */
  write<Result>(
    responseKey: string | number,
    rows: number,
    work: (tenant: Tenant, writing: Writing) => Promise<Result>,
  ): Promise<Result> {
    return this.once(responseKey, async () => {
      const { services, grant, caller, tenant, staleForMs } = this.#requester;
      requireWrite(grant);
      if (staleForMs !== undefined) throw unavailable('Postgres is out of reach, so nothing was changed.');
      caller.charge(2 + Math.floor(Math.min(rows, limits.mutationRows) / 10));
      this.#writing ??= new Writing(services, tenant);
      try {
        const result = await work(tenant, this.#writing);
        this.hasWritten = true;
        return result;
      } finally {
        this.areAhead = true;
      }
    });
  }

  /** If the request wrote, it may be answered only after this. */
  settle(): Promise<void> | undefined {
    return this.#writing?.settle();
  }
}
