import { runCommand } from '../support/processes.ts';
import { createShop, oneLease } from '../support/shop.ts';

export const hour = 3_600_000;
export const day = 24 * hour;
export const iso = (time) => new Date(time).toISOString();

const errors = 'userErrors { code field message }';
const outcome = `sale { key list startsAt endsAt variantCount } changeId ${errors}`;

/** A shop with a mug, a shirt in two sizes, an unpriced poster, and three lists besides the default one. */
export async function createPricedShop(options = {}) {
  const shop = await createShop({
    products: [
      { key: 'mug', category: 'Kitchen', price_minor: 1005 },
      { key: 'shirt', category: 'Clothes' },
      { key: 'poster', category: 'Kitchen' },
    ],
    ...options,
  });
  const { sql, query } = shop;
  await sql(`insert into shelfgate.variants (tenant_id, product_key, key, options, price_minor) values
      ('acme', 'shirt', 'small', '[{"name": "Size", "value": "S"}]', 2000),
      ('acme', 'shirt', 'large', '[{"name": "Size", "value": "L"}]', 3000);
    insert into shelfgate.price_lists values ('acme', 'jp', 'JPY', 0, null, false),
      ('acme', 'trade', 'USD', 2, 'default', false), ('acme', 'vip', 'USD', 2, 'trade', true)`);
  await oneLease();

  async function ask(text, variables = undefined) {
    const { data, errors } = await query(text, variables);
    if (errors) throw new Error(JSON.stringify(errors));
    return Object.values(data)[0];
  }
  const variants = (keys, fields) =>
    ask(`query($keys: [String!]!) { variantsByKey(keys: $keys) { ${fields} } }`, { keys });

  return {
    ...shop,
    ask,
    variants,
    schedule: (input) =>
      ask(`mutation($input: SaleInput!) { scheduleSale(input: $input) { ${outcome} } }`, { input }),
    cancel: (key) => ask(`mutation($key: String!) { cancelSale(key: $key) { ${outcome} } }`, { key }),
    revert: (id) =>
      ask(`mutation($id: ID!) { revertPrices(changeId: $id) { variantCount ${errors} } }`, { id }),
    sales: () => ask('{ sales { key list variantCount } }'),
    /** Those of the mug and of the two shirts. */
    prices: async (list = 'default') =>
      (await variants(['mug', 'small', 'large'], `price(list: "${list}") { amount }`)).map(
        (it) => it?.price?.amount,
      ),
    command: (line) => runCommand(line.split(' '), { env: { DATABASE_URL: shop.database.url } }),

    /** Runs a script as one transaction, and gives its change's id. */
    async change(script) {
      const id = crypto.randomUUID();
      await sql(`set local search_path = shelfgate; set local shelfgate.change_id = '${id}'; ${script}`);
      await oneLease();
      return id;
    },

    /** Postgres's clock cannot be moved on, so every stored time is moved back, leaving no record of that. */
    async letPass(ms) {
      const back = (...columns) =>
        columns.map((it) => `${it} = ${it} - interval '${ms} milliseconds'`).join();
      await sql(`update shelfgate.sales set ${back('starts_at', 'ends_at')};
        delete from shelfgate.price_history where began_at = now();
        update shelfgate.price_history set ${back('began_at', 'starts_at', 'ends_at')};
        update shelfgate.slow_commits set ${back('began_at', 'committed_at')};
        insert into shelfgate.changes (tenant_id) values ('acme')`);
      await oneLease();
    },
  };
}
