import { vi } from 'vitest';
import { mintToken } from '../../src/auth/tokens.ts';
import { client, secret } from '../support/gateway.ts';
import { createShop, oneLease } from '../support/shop.ts';

const pairs = (object) => JSON.stringify(Object.entries(object).map(([name, value]) => ({ name, value })));

export const hour = 3_600_000;

/** Every amount that a shopper must not see has a 7 in it, and no other has. */
const rows = `
  insert into shelfgate.products
    (tenant_id, key, slug, name, status, category, more_categories, image_url, image_alt, more_images, attributes, price_minor, in_stock)
  values
    ('acme', 'shirt', 'shirt', 'Shirt', 'ACTIVE', 'Tops', '{Summer}', '/front.png', 'Front', '[{"url": "/back.png"}]',
      '${pairs({ Brand: 'Petra' })}', null, null),
    ('acme', 'cap', 'cap', 'Cap', 'ACTIVE', 'Hats', '{}', null, null, '[]', '${pairs({ Brand: 'Siwa' })}', 1500, null),
    ('acme', 'coat', 'coat', 'Secret coat', 'DRAFT', 'Secret', '{}', null, null, '[]', '${pairs({ Brand: 'Secret' })}', null, null);
  insert into shelfgate.variants (tenant_id, key, product_key, position, sku, options, price_minor, compare_at_minor, in_stock)
  values
    ('acme', 'shirt-s', 'shirt', 0, 'S-1', '${pairs({ Size: 'S', Colour: 'Red' })}', 2500, null, false),
    ('acme', 'shirt-m', 'shirt', 1, 'S-1', '${pairs({ Size: 'M', Colour: 'Red' })}', 2000, 3000, true),
    ('acme', 'shirt-l', 'shirt', 2, null, '${pairs({ Size: 'L', Colour: 'Blue' })}', null, null, null),
    ('acme', 'coat-m', 'coat', 0, null, '${pairs({ Size: 'Secret' })}', 7000, null, true);
  insert into shelfgate.price_lists (tenant_id, id, currency, digits, over_id, is_private)
  values ('acme', 'jordan', 'JOD', 3, null, false), ('acme', 'trade', 'USD', 2, 'default', true),
    ('acme', 'gold', 'USD', 2, 'trade', true), ('acme', 'outlet', 'USD', 2, 'trade', false);
  insert into shelfgate.list_prices (tenant_id, list_id, product_key, variant_key, price_minor)
  values ('acme', 'jordan', 'shirt', 'shirt-s', 9125), ('acme', 'jordan', 'cap', 'cap', 12000),
    ('acme', 'trade', 'shirt', 'shirt-s', 777)`;

/** A shop with variants, a draft, and public and private lists. `query` has every right, and `shopper` none. */
export async function createWardrobe(options = {}) {
  const shop = await createShop(options);
  await shop.sql(rows);
  await oneLease();
  const tokenWith = (lists) =>
    mintToken(secret, { tenant: 'acme', scope: 'catalog:read', expiresInSeconds: 3600, lists });
  return {
    ...shop,
    tokenWith,
    shopper: client(shop.url, await tokenWith([])),
    trader: client(shop.url, await tokenWith(['trade'])),

    /** A sale on the small shirt, from an hour from now until an hour after that. */
    async addSale(key, list, minor) {
      const startsAt = Date.now() + hour;
      await shop.sql(
        `with sale as (insert into shelfgate.sales (tenant_id, key, list_id, starts_at, ends_at) values ('acme', $1, $2, $3, $4))
        insert into shelfgate.sale_prices (tenant_id, sale_key, product_key, variant_key, price_minor)
        values ('acme', $1, 'shirt', 'shirt-s', $5)`,
        [key, list, new Date(startsAt), new Date(startsAt + hour), minor],
      );
      await oneLease();
      return { startsAt, endsAt: startsAt + hour };
    },

    /** From now on, polls bring this time in place of Postgres's. */
    async setTime(now) {
      const { known, lease } = shop.parts;
      const { apply } = Object.getPrototypeOf(known);
      vi.spyOn(known, 'apply').mockImplementation((poll) => apply.call(known, { ...poll, now }));
      await lease.catchUp();
    },
  };
}

/** Asks often enough to be answered by Yoga, compiled, from renditions and from storage. Gives each distinct answer. */
export async function onEveryLane(ask, document, variables = {}, init = undefined) {
  const answers = new Map();
  for (const round of [1, 2, 3, 4, 5, 6, 0, 0, 0]) {
    const { status, data, errors, text } = await ask(document, { ...variables, round }, init);
    answers.set(text, {
      status,
      data,
      codes: errors && [...new Set(errors.map((it) => it.extensions.code))],
    });
  }
  return [...answers.values()];
}
