import { joinedDdl, joinedMapping, joinedRows } from '../../catalog/joined-shop.ts';
import { attachTenants } from './attached-table.ts';
import { listOf, minor, pairs, upsertSql } from './writes.ts';

/** Several tables for both tenants. A product is removed by taking it out of its channel, or by deleting its row. */
export const joinedStorage = {
  takesMutations: false,
  async setUp(sql, url) {
    await sql(joinedDdl);
    await attachTenants(url, { mapping: joinedMapping });
  },
  sqlFor(shop: string, { kind, keys, rows }) {
    if (kind === 'delete') {
      const table = /[135]$/.test(keys[0]) ? 'goods where key' : 'good_channels where good';
      return `delete from ${table} in (${listOf(keys)}) and shop = '${shop}'`;
    }
    const products = rows.map(({ category, brand, status, variants, ...row }) => ({
      ...row,
      isDraft: status === 'DRAFT',
      categories: [category],
      attributes: pairs('Brand', brand),
      variants: variants.map(({ size, price, ...variant }) => ({
        ...variant,
        options: pairs('Size', size),
        prices: [{ currency: 'usd', promo: '', cents: minor(price) }],
      })),
    }));
    const others = rows.map(({ key, brand, variants }) => {
      const ofRow = `shop = '${shop}' and good = '${key}'`;
      return `delete from tags where ${ofRow} and value <> '${brand}';
        delete from skus where ${ofRow} and key not in (${listOf(variants.map((it) => it.key))});`;
    });
    const tables = Object.entries(joinedRows(shop, products));
    return [
      ...others,
      ...tables.map(([table, [identity, stored]]) => upsertSql(table, identity, stored)),
    ].join('\n');
  },
};

export const joinedFaults = {
  'a long run of writes to every table': ({ checker }) => checker.progress({ reads: 1500, sqlWrites: 60 }),
  'a column renamed into the place of the price': ({ checker, postgres }) =>
    checker.holding(() =>
      postgres.sql(`alter table prices drop if exists former, add next bigint; update prices set next = cents;
        alter table prices rename cents to former; alter table prices rename next to cents`),
    ),
  'a price written while its triggers are off': ({ checker, postgres }) =>
    checker.holding(async () => {
      await checker.changeBySql(checker.shelves[0], (statements) =>
        postgres.sql(`alter table prices disable trigger user; ${statements}`),
      );
      await checker.sweep();
      await attachTenants(postgres.url, { mapping: joinedMapping });
    }),
};
