import { readFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { hasServers } from '../support/servers.ts';
import { createStore } from './fixture.ts';

const product = (key) => `insert into shelfgate.products (tenant_id, key) values ('acme', '${key}')`;
const variant = (key, of) =>
  `insert into shelfgate.variants (tenant_id, key, product_key) values ('acme', '${key}', '${of}')`;
const listPrice = (key, of) =>
  `insert into shelfgate.list_prices values ('acme', 'eu', '${of}', '${key}', 1)`;
const set = (table, assignment, key) => `update shelfgate.${table} set ${assignment} where key = '${key}'`;
const remove = (table, key) => `delete from shelfgate.${table} where key = '${key}'`;

const ownPrice = /has variants, and so no price_minor/;
const clash = /is that of a variant and of a product without variants/;
const noProduct = /which does not exist/;
const noVariant = /There is no product '\w+' with the variant/;

describe.skipIf(!hasServers)('plain SQL on products and variants', () => {
  test('what breaks a rule is refused, with the cause', async () => {
    const { sql, priceElsewhere } = await createStore();
    await priceElsewhere();
    await sql(`${product('s')}; ${variant('x', 's')}`);
    for (const [statement, message] of [
      [set('products', 'price_minor = 1', 'shirt'), ownPrice],
      [set('products', 'compare_at_minor = 1', 'shirt'), ownPrice],
      [set('products', 'in_stock = false', 'shirt'), ownPrice],
      [variant('big', 'mug'), ownPrice],
      [set('variants', "product_key = 'mug'", 'm'), ownPrice],
      [variant('mug', 'shirt'), clash],
      [product('m'), clash],
      [set('products', "key = 'm'", 'mug'), clash],
      [set('variants', "key = 'mug'", 'm'), clash],
      [remove('variants', 'x'), clash],
      [set('variants', "product_key = 'shirt'", 'x'), clash],
      [variant('v', 'nothing'), noProduct],
      [set('variants', "tenant_id = 'other'", 'm'), noProduct],
      [listPrice('shirt', 'shirt'), noVariant],
      [listPrice('m', 'mug'), noVariant],
      ["update shelfgate.sale_prices set variant_key = 'xl' where variant_key = 'm'", noVariant],
    ] as const) {
      await expect(sql(statement), statement).rejects.toThrow(message);
    }
  });

  test.for([
    [remove('products', 'shirt'), [], ['mug mug 4']],
    [`${remove('products', 'mug')}; ${product('mug')}`, ['shirt m', 'shirt s'], ['shirt m 11', 'shirt s 9']],
    [
      `${remove('variants', 's')}; ${variant('s', 'shirt')}`,
      ['shirt m', 'shirt s'],
      ['mug mug 4', 'shirt m 11'],
    ],
    ['truncate shelfgate.products', [], []],
    ['truncate shelfgate.products, shelfgate.variants, shelfgate.list_prices', [], []],
    ['truncate shelfgate.variants', [], ['mug mug 4']],
    [
      'update shelfgate.products set key = key || 2',
      ['shirt2 m', 'shirt2 s'],
      ['mug2 mug2 4', 'shirt2 m 11', 'shirt2 s 9'],
    ],
    [
      'update shelfgate.variants set key = key || 2',
      ['shirt m2', 'shirt s2'],
      ['mug mug 4', 'shirt m2 11', 'shirt s2 9'],
    ],
    ["update shelfgate.products set tenant_id = 'other'", ['shirt m', 'shirt s'], []],
    [
      `${set('variants', "product_key = 'mug'", 'm')}; ${set('products', 'price_minor = null, in_stock = null', 'mug')}`,
      ['mug m', 'shirt s'],
      ['mug m 11', 'shirt s 9'],
    ],
  ] as const)(
    'variants and prices go with their owner, or follow it: %s',
    async ([statement, variants, prices]) => {
      const { sql, column, priceElsewhere, elsewhere } = await createStore();
      await priceElsewhere();
      await sql(statement);
      expect(await column('select product_key, key from shelfgate.variants order by 1, 2')).toEqual(variants);
      expect(await elsewhere()).toEqual(prices);
    },
  );

  test.for(['read committed', 'repeatable read'])(
    'of two transactions under %s that are each right alone, the later one fails',
    async (isolation) => {
      const { sql, begin, untilBlocked } = await createStore();
      await sql([...'abcd'].map(product).join(';'));
      for (const [first, second, message] of [
        [product('k1'), variant('k1', 'shirt'), clash],
        [variant('k2', 'shirt'), product('k2'), clash],
        [variant('a1', 'a'), set('products', 'price_minor = 1', 'a'), ownPrice],
        [set('products', 'price_minor = 1', 'b'), variant('b1', 'b'), ownPrice],
        [remove('products', 'c'), variant('c1', 'c'), noProduct],
        [variant('d1', 'd'), listPrice('d', 'd'), noVariant],
        [remove('variants', 's'), listPrice('s', 'shirt'), noVariant],
      ] as const) {
        const [one, other] = [await begin(isolation), await begin(isolation)];
        await one.query(first);
        const refused = expect(other.query(`${second}; commit`), second).rejects.toThrow(
          isolation === 'read committed' ? message : /could not serialize/,
        );
        await untilBlocked();
        await one.query('commit');
        await refused;
      }
    },
  );

  test("the manual's example gives the prices that it names", async () => {
    const { sql, addTenant, as } = await createStore();
    const page = await readFile(new URL('../../docs/tables.md', import.meta.url), 'utf8');
    await sql(/```sql(.*?)```/s.exec(page)[1]);
    await addTenant('demo');
    const { data } = await (await as('demo'))(
      '{ variantsByKey(keys: ["cup", "apron-s", "apron-l"]) { price { amount } } }',
    );
    expect(data.variantsByKey.map(({ price }) => price.amount)).toEqual(['4.50', '19.00', '15.00']);
  });

  test('a role with rights on the products alone can write them', async () => {
    const { sql, database, priceElsewhere, elsewhere } = await createStore();
    await priceElsewhere();
    const role = `writer_${new URL(database.url).pathname.slice(1)}`;
    await sql(`create role ${role}; grant usage on schema shelfgate to ${role}; grant all on shelfgate.products to ${role};
      set local role ${role}; ${product('hat')}; ${set('products', 'price_minor = 1', 'hat')}; ${remove('products', 'shirt')}`);
    expect(await elsewhere()).toEqual(['mug mug 4']);
  });
});
