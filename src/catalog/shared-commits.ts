import { AsyncLocalStorage } from 'node:async_hooks';
import { isTemporary } from '../domain/errors.ts';
import { withDeadline } from '../guard/deadline.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import { sqlState } from '../postgres/connections.ts';
import type { Database } from '../postgres/database.ts';
import { byIndex } from '../postgres/writes/patches.ts';
import { lockTimeout } from '../postgres/writes/prices.ts';
import type { ProductsResult } from './input-check.ts';
import { changeTogether, type PriceRequest } from './price-changes.ts';

/** A larger request gains nothing by sharing. Past `waiting`, the database's own queue decides what is shed. */
const most = { requestRows: 25, groupRows: 250, waiting: 512 };

/** The longest that a group waits for a lock, and that the next group waits for this one. */
const patienceMs = 100;

interface Waiter {
  readonly tenant: Tenant;
  readonly request: PriceRequest;
  readonly inItsTrace: ReturnType<typeof AsyncLocalStorage.snapshot>;
  readonly resolve: (result: ProductsResult | undefined) => void;
  readonly reject: (error: unknown) => void;
}

/** Takes the oldest requests that name different variants. */
function takeGroup(line: Set<Waiter>): Waiter[] {
  const keys = new Set<string>();
  const group: Waiter[] = [];
  for (const waiter of line) {
    const { changes } = waiter.request;
    if (keys.size >= most.groupRows) break;
    if (changes.some(({ key }) => keys.has(key))) continue;
    for (const { key } of changes) keys.add(key);
    group.push(waiter);
    line.delete(waiter);
  }
  return group;
}

/** The small price changes that reach a tenant while one transaction runs share the next. None waits for company. */
export class SharedCommits {
  readonly #database: Database;
  readonly #lines = new Map<string, Set<Waiter>>();

  constructor(database: Database) {
    this.#database = database;
  }

  /** Gives undefined if nothing of the request was applied, and it has to be run alone. */
  run(tenant: Tenant, request: PriceRequest): Promise<ProductsResult | undefined> {
    const running = this.#lines.get(tenant.id);
    const line = running ?? new Set<Waiter>();
    return new Promise((resolve, reject) => {
      if (request.changes.length > most.requestRows || line.size >= most.waiting) return resolve(undefined);
      line.add({ tenant, request, inItsTrace: AsyncLocalStorage.snapshot(), resolve, reject });
      if (!running) void this.#drain(tenant.id, line);
    });
  }

  async #drain(tenantId: string, line: Set<Waiter>): Promise<void> {
    this.#lines.set(tenantId, line);
    for (let [first] = line; first; [first] = line) {
      const { tenant, inItsTrace } = first;
      let group: Waiter[] | undefined;
      const take = () => {
        group ??= takeGroup(line);
        return group;
      };
      const committed = inItsTrace(() => this.#commit(tenant, take));
      await withDeadline(committed, patienceMs, () => {});
      // A transaction that has still not begun gets those who wait now, and holds up nobody else.
      take();
    }
    this.#lines.delete(tenantId);
  }

  /** The group is taken once the transaction has begun, so that what arrives meanwhile need not wait for another. */
  async #commit(tenant: Tenant, group: () => readonly Waiter[]): Promise<void> {
    try {
      const results = await this.#database.run(tenant.id, 'write', async (query, rollBack) => {
        const requests = group().map(({ request }) => request);
        const settings = [query(byIndex), query(lockTimeout(patienceMs))];
        const [results] = await Promise.all([changeTogether(query, rollBack, tenant, requests), ...settings]);
        return results;
      });
      for (const { request, resolve } of group()) resolve(results.get(request));
    } catch (error) {
      // After an outage the commit may have happened. Any other failure may be one request's alone.
      const isEveryones = isTemporary(error) && sqlState(error.cause) !== '55P03';
      for (const { resolve, reject } of group()) isEveryones ? reject(error) : resolve(undefined);
    }
  }
}
