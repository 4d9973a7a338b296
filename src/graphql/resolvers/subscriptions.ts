import { hash } from 'node:crypto';
import { tokenExpired } from '../../auth/authenticator.ts';
import type { Watch } from '../../catalog/watch.ts';
import { Refusal, unavailable } from '../../domain/errors.ts';
import { priceAt } from '../../domain/prices.ts';
import type { Product } from '../../domain/product.ts';
import type { Resolvers } from '../generated.ts';
import type { Session } from '../session.ts';
import { Stream } from '../stream.ts';
import { lookupKeys, readProduct } from './lookups.ts';

interface ProductChange {
  readonly key: string;
  readonly product: Product | null;
}

/** Node's timers overflow past 24 days. */
const longestTimerMs = 2 ** 31 - 1;

function endOnExpiry(session: Session, watch: Watch): () => void {
  let timer: NodeJS.Timeout;
  const check = () => {
    const remainingMs = session.grant.expiresAt - session.services.clock.wall();
    if (remainingMs <= 0) watch.end(tokenExpired());
    else timer = setTimeout(check, Math.min(remainingMs, longestTimerMs));
  };
  check();
  return () => clearTimeout(timer);
}

/** Thousands of subscribers may hear of one product. */
const visibleStates = new WeakMap<Product, { readonly digest: string; readonly until: number }>();

/** A digest of the product with the prices in force, and none that are still to come. */
function visibleStateOf({ services, reads }: Session, product: Product): string {
  const { now } = services.known;
  let state = visibleStates.get(product);
  if (!state || state.until <= now) {
    let until = Infinity;
    const variants = product.variants.map((variant) => {
      const { until: next, ...prices } = priceAt(variant.prices, now);
      until = Math.min(until, next);
      return { ...variant, prices };
    });
    state = { digest: hash('sha256', JSON.stringify({ ...product, variants }), 'base64url'), until };
    visibleStates.set(product, state);
  }
  reads.endAt(state.until);
  return state.digest;
}

/**
 * It is pulled by the connection, and reads a product only when it is about to send it. So what it sends
 * is fresh however slow the consumer is. `spellingsOf` gives the caller's keys for a canonical key.
 */
async function* changes(
  session: Session,
  stream: Stream,
  watch: Watch,
  spellingsOf: (canonical: string | undefined) => string[],
): AsyncGenerator<ProductChange> {
  const { source, currency } = session.tenant;
  const renew = async () => {
    await session.renew();
    if (session.tenant.source.id !== source.id || session.tenant.currency !== currency) {
      throw unavailable('The catalog was replaced: subscribe again.');
    }
  };
  function* events(canonical: string | undefined, product: Product | null) {
    const state = product ? visibleStateOf(session, product) : '';
    for (const key of spellingsOf(canonical)) {
      stream.begin(key, state);
      yield { key, product };
    }
  }
  yield* events(undefined, null);
  for (let keys = await watch.take(); keys !== 'done'; keys = await watch.take()) {
    if (keys instanceof Refusal) throw keys;
    await renew();
    // One batch brings them all into memory.
    if (keys.length > 1) await Promise.all(keys.map((key) => readProduct(session, key)));
    for (const canonical of keys) {
      await renew();
      const product = await readProduct(session, canonical);
      if (watch.hasEnded) break;
      yield* events(canonical, product);
      // The event's resolvers have run by now.
      session.services.feed.sent(watch, canonical, stream.seen, session.reads.endsAt);
    }
  }
}

export const subscriptionResolvers: Resolvers = {
  Subscription: {
    productChanged: {
      subscribe: (_, { keys }, { session }) => {
        if (session.staleForMs !== undefined) throw unavailable('Postgres is out of reach.');
        const distinct = [...new Set(keys)];
        const canonical = lookupKeys(session, distinct);
        const spellingsOf = (key: string | undefined) =>
          distinct.filter((_, index) => canonical[index] === key);
        session.reads.charge(2);
        const watched = [...new Set(canonical)].filter((key) => key !== undefined);
        const { services, tenant, grant, caller, requestBytes, documentBytes } = session;
        const subscriber = { token: grant.identity, address: caller.address, requestBytes, documentBytes };
        const watch = services.feed.watch(tenant, watched, subscriber);
        const cancelExpiry = endOnExpiry(session, watch);
        session.stream = new Stream(() => {
          cancelExpiry();
          watch.end('done');
        });
        return changes(session, session.stream, watch, spellingsOf);
      },
      resolve: (change: ProductChange) => change,
    },
  },
};
