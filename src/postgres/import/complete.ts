import { fieldsOf } from '../../domain/model.ts';
import type { Query } from '../connections.ts';
import { lockPatched, probe } from '../writes/patches.ts';
import type { Reach } from './staging.ts';

// A patch replaces a list whole, but a file may speak for part of one. These steps fill in the rest from the catalog.

export interface ImportScope extends Reach {
  readonly tenantId: string;
  readonly prune: boolean;
  readonly dryRun: boolean;
}

/** Turns the rows that name variants into patches of their products, which list every variant. */
async function gatherVariants(query: Query, { tenantId, dryRun }: ImportScope, members: readonly string[]) {
  await query({
    text: `create temporary table import_variants on commit drop as
      select r.line, r.key, t.product_key, (select coalesce(jsonb_object_agg(key, value), '{}') from jsonb_each(r.patch)
        where key = any ($2) and (key <> 'imageUrl' or p.key is null)) as patch, p.key is not null as is_product
      from pg_temp.import_rows r cross join ${probe('variants', 'key', 'r.key')} t
        left join ${probe('products', 'key', 'r.key')} p on true
      where r.patch is not null and t.key is not null`,
    values: [tenantId, members],
  });
  await query({ text: 'create index on pg_temp.import_variants (key); analyze pg_temp.import_variants' });
  const owners = () =>
    "select jsonb_build_object('key', product_key) as patch from pg_temp.import_variants group by product_key";
  if (!dryRun) await lockPatched(query, tenantId, owners);
  await query({
    text: `update pg_temp.import_rows r set patch = r.patch - array(select jsonb_object_keys(v.patch))
      from pg_temp.import_variants v where r.key = v.key and v.is_product`,
  });
  await query({
    text: 'delete from pg_temp.import_rows r using pg_temp.import_variants v where r.key = v.key and not v.is_product',
  });
  await query({
    text: `with gathered as (
        select product_key as key, min(line) as line, count(*) filter (where not is_product) as rows, jsonb_object_agg(key, patch) as patches
        from pg_temp.import_variants group by product_key
      ), listed as (
        select key, line, rows, jsonb_build_object('key', key, 'variants', (
          select jsonb_agg(coalesce(patches -> t.key, '{}') || jsonb_build_object('key', t.key) order by t.position, t.key)
          from ${probe('variants', 'product_key', 'gathered.key')} t)) as patch
        from gathered
      ), joined as (
        update pg_temp.import_rows r set patch = r.patch || listed.patch, rows = r.rows + listed.rows from listed where r.key = listed.key
      )
      insert into pg_temp.import_rows (line, rows, key, patch) select line, rows, key, patch from listed
      where not exists (select from pg_temp.import_rows r where r.key = listed.key)`,
    values: [tenantId],
  });
}

function keepOtherAttributes(query: Query, tenantId: string, names: readonly string[]) {
  const stored = `${probe('products', 'key', 'r.key')} t, jsonb_array_elements(t.attributes) with ordinality pairs (pair, place)`;
  return query({
    text: `update pg_temp.import_rows r set patch = jsonb_set(patch, '{attributes}', (
        select coalesce(jsonb_agg(attribute order by kept.place, given.place), '[]') from (
          select pair ->> 'name' as name, min(place) as place, jsonb_agg(pair -> 'value' order by place) as values
          from ${stored} group by 1) kept
        full join jsonb_array_elements(patch -> 'attributes') with ordinality given (named, place) on named ->> 'name' = kept.name,
        coalesce(named, case when kept.name <> all ($2)
          then jsonb_build_object('name', kept.name, 'values', kept.values) end) attribute
        where attribute is not null))
      where patch ? 'attributes' and exists (select from ${stored} where pair ->> 'name' <> all ($2))`,
    values: [tenantId, names],
  });
}

async function clearOtherLocales(query: Query, tenantId: string) {
  for (const [name, { type, column }] of fieldsOf('product')) {
    if (type !== 'translations') continue;
    const given = `coalesce(patch -> '${name}', '{}')`;
    const others = `from ${probe('products', 'key', 'r.key')} t, jsonb_object_keys(t.${column}) locale where not ${given} ? locale`;
    await query({
      text: `update pg_temp.import_rows r
        set patch = jsonb_set(patch, '{${name}}', ${given} || (select jsonb_object_agg(locale, null::text) ${others}))
        where patch is not null and exists (select ${others})`,
      values: [tenantId],
    });
  }
}

export async function completePatches(query: Query, scope: ImportScope): Promise<void> {
  const { tenantId, variantMembers, attributes } = scope;
  const hasVariants = {
    text: 'select from shelfgate.variants where tenant_id = $1 limit 1',
    values: [tenantId],
  };
  if (variantMembers && (await query(hasVariants)).length > 0)
    await gatherVariants(query, scope, variantMembers);
  if (attributes?.length) await keepOtherAttributes(query, tenantId, attributes);
  if (scope.isWhole && scope.prune) await clearOtherLocales(query, tenantId);
}
