import type { Listing } from '../catalog/listing.ts';
import type { Facets, Page, Position } from '../domain/listing.ts';
import type { PriceList } from '../domain/prices.ts';
import type { Product } from '../domain/product.ts';
import { after, all, type Eventually } from './eventually.ts';
import type { Session } from './session.ts';

/** Facets with the list that their amounts are in. */
export interface ListFacets {
  readonly facets: Facets;
  readonly list: PriceList;
}

const emptyPage: Page = { rows: [], hasMore: false };

/** A listing while its fields resolve. The page is read only if asked for, and once for all of them. */
export class Connection {
  readonly listing: Listing;
  readonly #session: Session;
  #page: Eventually<Page> | undefined;
  #products: Eventually<(Product | null)[]> | undefined;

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
  items<Item>(build: (product: Product, position: Position) => Item): Eventually<Item[]> {
    return after(this.page(), ({ rows }) => {
      this.#products ??= this.#productsOf(rows);
      return after(this.#products, (products) => {
        const items: Item[] = [];
        for (const [index, position] of rows.entries()) {
          const product = products[index];
          if (this.#belongs(product)) items.push(build(product, position));
        }
        return items;
      });
    });
  }

  #belongs(product: Product | null | undefined): product is Product {
    return product?.status === (this.listing.request.selection.isOfDrafts ? 'DRAFT' : 'ACTIVE');
  }

  /**
   * A page from Postgres can be newer than the last poll, and name products that the key filter or a cached
   * copy still denies. After a reload of the whole table that is every one of them.
   */
  #productsOf(rows: Page['rows']): Eventually<(Product | null)[]> {
    const session = this.#session;
    const read = () => all(rows.map(([, key]) => session.read(session.caches.product, key)));
    return after(read(), (products) =>
      session.staleForMs !== undefined || products.every((product) => this.#belongs(product))
        ? products
        : session.catchUp().then(read),
    );
  }
}
