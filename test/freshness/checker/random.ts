import { hash } from 'node:crypto';

/** Choices that depend on the seed alone. */
export function seeded(seed: string) {
  let draws = 0;
  const below = (limit: number) => hash('sha1', `${seed} ${draws++}`, 'buffer').readUInt32BE() % limit;
  return { below, pick: (items) => items[below(items.length)] };
}
