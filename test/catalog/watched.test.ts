import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { listPricesJson, productJson } from '../../src/postgres/catalog/aggregate.ts';
import { facetsSql } from '../../src/postgres/catalog/facets.ts';
import { byKeySql, slugKeysSql, variantOwnersSql } from '../../src/postgres/catalog/lookups.ts';
import { pageSql } from '../../src/postgres/catalog/pages.ts';
import { withCommandClient } from '../../src/postgres/command-client.ts';
import { loadTenant } from '../../src/postgres/tenants.ts';
import { tableFacts } from '../../src/postgres/watch/facts.ts';
import { createSite } from '../attach/fixture.ts';
import { hasServers } from '../support/servers.ts';
import { createShop } from '../support/shop.ts';
import { joinedDdl, joinedMapping } from './joined-shop.ts';

const selection = {
  search: null,
  categories: ['a'],
  minPriceMinor: '1',
  maxPriceMinor: '2',
  inStock: true,
  attributes: [{ name: 'a', values: ['b'] }],
  list: 'trade',
};

/** A statement of each kind that a copy is made from, with every condition in it. */
function readsOf(tenant) {
  const { source } = tenant;
  const bind = (_value, type) => `null::${type}`;
  const page = { selection, locales: ['ar'], size: 1, fromEnd: false, after: null, before: null };
  const everyFacet = { withCategories: true, withPrices: true, withAttributes: true, multiSelect: true };
  return [
    byKeySql(source, productJson(tenant), [], bind),
    byKeySql(source, listPricesJson(tenant, 'trade', bind), [], bind),
    variantOwnersSql(source, [], bind),
    slugKeysSql(source, [], bind),
    facetsSql(tenant, { selection, ...everyFacet }, bind),
    ...['NAME', 'NEWEST', 'PRICE_ASC'].map((sort) => pageSql(tenant, { ...page, sort }, bind)),
  ].map((sql) => sql.replaceAll('$1', pg.escapeLiteral(tenant.id)));
}

/** Postgres itself says which columns statements read: those that views of them depend on, or their inputs. */
async function unwatchedColumns(url, tenantId, moreReads = []) {
  return withCommandClient({ url, embedded: false }, async (client) => {
    const tenant = await loadTenant(client, tenantId);
    for (const [index, sql] of [...readsOf(tenant), ...moreReads].entries()) {
      await client.query(`create temporary view read_${index} as select (${sql}) is null as is_null`);
    }
    const { rows } = await client.query(`with direct as (
        select refobjid as relation, refobjsubid as place from pg_depend join pg_rewrite r on r.oid = objid
        join pg_class v on v.oid = r.ev_class where v.relnamespace = pg_my_temp_schema() and refobjsubid > 0
      ), read as (
        select * from direct union
        select d.refobjid, d.refobjsubid from direct join pg_attrdef on adrelid = relation and adnum = place
          join pg_depend d on d.objid = pg_attrdef.oid and d.refobjid = relation)
      select n.nspname as schema, c.relname as name, a.attname as column
      from read join pg_attribute a on a.attrelid = relation and a.attnum = place
        join pg_class c on c.oid = relation join pg_namespace n on n.oid = c.relnamespace
      where a.attgenerated = '' order by 2, 3`);
    expect(rows.length).toBeGreaterThan(20);
    return rows
      .filter((read) => {
        const { facts, tenant: column } = tableFacts(tenant.source, read);
        return ![column, ...facts.flatMap(({ columns }) => columns)].some((it) => it?.name === read.column);
      })
      .map(({ name, column }) => `${name}.${column}`);
  });
}

describe.skipIf(!hasServers)('[plain-sql] every column that is read is watched', () => {
  test('in the built-in tables, and one that is not would be found', async () => {
    const { sql, database } = await createShop();
    await sql(`insert into shelfgate.price_lists (tenant_id, id, currency, digits, over_id)
      values ('acme', 'trade', 'USD', 2, 'default'); alter table shelfgate.variants add weight int`);
    expect(await unwatchedColumns(database.url, 'acme')).toEqual([]);
    const forgotten = ['select max(weight) from shelfgate.variants'];
    expect(await unwatchedColumns(database.url, 'acme', forgotten)).toEqual(['variants.weight']);
  });

  test('in joined tables', async () => {
    const site = await createSite(joinedDdl);
    await site.attach({ mapping: joinedMapping });
    expect(await unwatchedColumns(site.url, 'shop')).toEqual([]);
  });
});
