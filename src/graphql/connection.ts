import type { Listing } from '../catalog/listing.ts';
import type { Page } from '../domain/listing.ts';
import type { Product } from '../domain/product.ts';
import { after, all, type Eventually } from './eventually.ts';
import type { Session } from './session.ts';

const emptyPage: Page = { rows: [], hasMore: false };

/** A listing while its fields resolve. The page is read only if asked for, and once for all of them. */
export class Connection {
  readonly listing: Listing;
  readonly #session: Session;
  #page: Eventually<Page> | undefined;

  constructor(session: Session, listing: Listing) {
    this.#session = session;
    this.listing = listing;
  }

  page(): Eventually<Page> {
    const session = this.#session;
    this.#page ??= after(
      session.read(session.caches.page, this.listing.request),
      (page) => page ?? emptyPage,
    );
    return this.#page;
  }

  /** Builds an item for each row. A page holds keys only, so a product deleted meanwhile is left out. */
  items<Item>(build: (product: Product, position: Page['rows'][number]) => Item): Eventually<Item[]> {
    return after(this.page(), ({ rows }) =>
      after(all(rows.map(([, key]) => this.#product(key))), (products) => {
        const items: Item[] = [];
        for (const [index, position] of rows.entries()) {
          const product = products[index];
          if (product) items.push(build(product, position));
        }
        return items;
      }),
    );
  }

  /** A page from Postgres can be newer than the last poll, and hold a key that is still taken for absent. */
  #product(key: string): Eventually<Product | null> {
    const session = this.#session;
    const { product } = session.caches;
    const found = session.read(product, key);
    if (session.staleForMs !== undefined || (found && !(found instanceof Promise))) return found;
    return after(found, (value) => value ?? session.readAgain(product, key));
  }
}
