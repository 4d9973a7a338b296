import { lookupKey } from '../../catalog/input-check.ts';
import { Refusal } from '../../domain/errors.ts';
import { canonicalKey, isStorable } from '../../domain/keys.ts';
import { enforceLength, enforceLimit, limits } from '../../domain/limits.ts';
import type { Product, ProductVariant } from '../../domain/product.ts';
import { requireWrite } from '../access.ts';
import { DeferredRead, listOf } from '../deferred-reads.ts';
import { after, all, type Eventually } from '../eventually.ts';
import type { Resolvers } from '../generated.ts';
import { type NodeType, nodeOfId } from '../node-ids.ts';
import type { Session } from '../session.ts';

const unlessDraft = (product: Product | null) => (product?.status === 'ACTIVE' ? product : null);

/** Undefined stands for a key that no product can have. Whoever includes drafts has checked the token. */
export function readProduct(
  session: Session,
  key: string | null | undefined,
  includeDrafts = false,
): Eventually<Product | null> {
  if (key == null) return null;
  const product = session.read(session.caches.product, key);
  return includeDrafts ? product : after(product, unlessDraft);
}

function readVariant(
  session: Session,
  key: string | undefined,
  hasCaughtUp = false,
): Eventually<ProductVariant | null> {
  if (key === undefined) return null;
  const { hasVariants, isBuiltIn } = session.tenant.source;
  return after(hasVariants ? session.read(session.caches.variant, key) : key, (owner) =>
    after(readProduct(session, owner, true), (product) => {
      const variant = product?.variants.find((it) => it.key === key);
      if (product && variant) return unlessDraft(product) && { product, variant };
      // One of the two reads is newer than the last poll. In attached tables the variant may just be hidden.
      const hasMoved = isBuiltIn && owner !== null && owner !== key;
      if (!hasMoved || hasCaughtUp || session.staleForMs !== undefined) return null;
      return session.catchUp().then(() => readVariant(session, key, true));
    }),
  );
}

function variantKey({ tenant }: Session, key: string): string | undefined {
  enforceLength(key, limits.keyCharacters, 'a key');
  return canonicalKey(tenant.source.variantKeyType, key);
}

function enforceLookupLimit(keys: readonly unknown[]): void {
  enforceLimit(keys.length, limits.lookupKeys, 'keys in a lookup');
}

/** All keys are checked before any is read, so that a refusal leaves no load behind. */
export function lookupKeys(session: Session, keys: readonly string[]): (string | undefined)[] {
  enforceLookupLimit(keys);
  return keys.map((key) => lookupKey(session.tenant, key));
}

export function nodeReads(
  session: Session,
  nodes: readonly { readonly type: NodeType; readonly key: string }[],
): DeferredRead<Product | ProductVariant>[] {
  enforceLookupLimit(nodes);
  return nodes.map(({ type, key: given }) => {
    const key = type === 'Product' ? lookupKey(session.tenant, given) : variantKey(session, given);
    const read = type === 'Product' ? readProduct : readVariant;
    // No key has a NUL.
    const name = (type === 'Product' ? '' : '\0') + (key ?? '');
    return new DeferredRead<Product | ProductVariant>(name, () => read(session, key));
  });
}

function readBySlug(session: Session, slug: string, includeDrafts: boolean): Eventually<Product | null> {
  enforceLength(slug, limits.labelCharacters, 'a slug');
  if (!isStorable(slug)) return null;
  return after(session.read(session.caches.slug, { slug, includeDrafts }), (key) =>
    readProduct(session, key, includeDrafts),
  );
}

function allowDrafts({ grant }: Session, isAsked: boolean | null | undefined): boolean {
  if (isAsked) requireWrite(grant);
  return isAsked === true;
}

export const lookupResolvers: Resolvers = {
  Query: {
    node: (_, { id }, { session }) => {
      const node = nodeOfId(session.tenant.id, id);
      return (node && nodeReads(session, [node])[0]?.read()) ?? null;
    },
    product: (_, { key, slug, includeDrafts }, { session }) => {
      const withDrafts = allowDrafts(session, includeDrafts);
      if (key != null && slug == null)
        return readProduct(session, lookupKey(session.tenant, key), withDrafts);
      if (slug != null && key == null) return readBySlug(session, slug, withDrafts);
      throw new Refusal('BAD_USER_INPUT', 'Give either `key` or `slug`.');
    },
    productsByKey: (_, { keys, includeDrafts }, { session }, info) => {
      if (allowDrafts(session, includeDrafts))
        return all(lookupKeys(session, keys).map((key) => readProduct(session, key, true)));
      const reads = lookupKeys(session, keys).map(
        (key) => new DeferredRead(key ?? '', () => readProduct(session, key)),
      );
      return listOf(reads, info);
    },
    variantsByKey: (_, { keys }, { session }, info) => {
      enforceLookupLimit(keys);
      const reads = keys
        .map((key) => variantKey(session, key))
        .map((key) => new DeferredRead(key ?? '', () => readVariant(session, key)));
      return listOf(reads, info);
    },
  },
};
