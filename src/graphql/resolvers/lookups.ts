import { lookupKey } from '../../catalog/input-check.ts';
import { Refusal } from '../../domain/errors.ts';
import { isStorable } from '../../domain/keys.ts';
import { enforceLength, enforceLimit, limits } from '../../domain/limits.ts';
import type { Product } from '../../domain/product.ts';
import { after, all, type Eventually } from '../eventually.ts';
import type { Resolvers } from '../generated.ts';
import type { Session } from '../session.ts';
import { keyOfId } from './product.ts';

/** Undefined stands for a key that no product can have. */
export function readProduct(session: Session, key: string | null | undefined): Eventually<Product | null> {
  return key == null ? null : session.read(session.caches.product, key);
}

/** All keys are checked before any is read, so that a refusal leaves no load behind. */
export function lookupKeys(session: Session, keys: readonly string[]): (string | undefined)[] {
  enforceLimit(keys.length, limits.lookupKeys, 'keys in a lookup');
  return keys.map((key) => lookupKey(session.tenant, key));
}

function readBySlug(session: Session, slug: string): Eventually<Product | null> {
  enforceLength(slug, limits.labelCharacters, 'a slug');
  if (!isStorable(slug)) return null;
  return after(session.read(session.caches.slug, { slug, includeDrafts: false }), (key) =>
    readProduct(session, key),
  );
}

export const lookupResolvers: Resolvers = {
  Query: {
    node: (_, { id }, { session }) => {
      const key = keyOfId(session.tenant.id, id);
      return key === undefined ? null : readProduct(session, lookupKey(session.tenant, key));
    },
    product: (_, { key, slug }, { session }) => {
      if (key != null && slug == null) return readProduct(session, lookupKey(session.tenant, key));
      if (slug != null && key == null) return readBySlug(session, slug);
      throw new Refusal('BAD_USER_INPUT', 'Give either `key` or `slug`.');
    },
    productsByKey: (_, { keys }, { session }) =>
      all(lookupKeys(session, keys).map((key) => readProduct(session, key))),
  },
};
