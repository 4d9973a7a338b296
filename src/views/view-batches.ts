import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { isStorable, isTenantId } from '../domain/keys.ts';
import { exceedsCharacters, limits } from '../domain/limits.ts';
import type { ViewBatch } from '../postgres/views.ts';

const productsInBatch = 1000;

function isCountable(key: string): boolean {
  return isStorable(key) && !exceedsCharacters(key, limits.keyCharacters);
}

const shape = z.object({
  id: z.uuid(),
  madeAt: z.int().min(0).max(1e14),
  counts: z.array(
    z.tuple([z.string().refine(isTenantId), z.string().refine(isCountable), z.int().min(1).max(1e12)]),
  ),
});

/** Views that are in no batch yet. */
export class Tally {
  readonly #counts = new Map<string, [string, string, number]>();
  readonly #maxProducts: number;

  constructor(maxProducts: number) {
    this.#maxProducts = maxProducts;
  }

  get isEmpty(): boolean {
    return this.#counts.size === 0;
  }

  /** False if it is not counted: there is no room for another product, or the key would spoil its batch. */
  add(tenantId: string, key: string): boolean {
    const name = `${tenantId}:${key}`;
    const count = this.#counts.get(name);
    if (count) count[2]++;
    else if (this.#counts.size < this.#maxProducts && isCountable(key))
      this.#counts.set(name, [tenantId, key, 1]);
    else return false;
    return true;
  }

  /** Empties the tally into batches, whose ids and contents never change from here on. */
  seal(): ViewBatch[] {
    const counts = [...this.#counts.values()];
    this.#counts.clear();
    const batches: ViewBatch[] = [];
    while (counts.length > 0) {
      batches.push({ id: randomUUID(), madeAt: Date.now(), counts: counts.splice(0, productsInBatch) });
    }
    return batches;
  }
}

/** Undefined for anything but a sound batch with this id: one that Postgres refused would block the rest. */
export function parseBatch(id: string, text: string): ViewBatch | undefined {
  try {
    const batch = shape.parse(JSON.parse(text));
    return batch.id === id ? batch : undefined;
  } catch {
    return undefined;
  }
}
