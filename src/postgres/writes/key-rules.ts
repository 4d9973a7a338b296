import { quoted } from '../../domain/errors.ts';
import type { Query } from '../connections.ts';
import type { Bind } from '../statement.ts';
import { type Patches, probe, productPatches, statementOver, variantPatches } from './patches.ts';

type Rule = 'repeated' | 'taken' | 'productsKey' | 'variantsKey' | 'ownValue';

export interface KeyProblem {
  readonly productKey: string;
  readonly rule: Rule;
  /** Where in the product's patch, such as `variants`, 2, `key`. */
  readonly path: readonly (string | number)[];
  readonly message: string;
}

/** Of the key at fault, and the other product that has it. */
const messages: Record<Rule, (key: string, other: string) => string> = {
  repeated: (key, other) => `The variant key ${key} is already given in the product ${other}.`,
  taken: (key, other) =>
    `The variant ${key} belongs to the product ${other}. To move it, also give that product's variants without it.`,
  productsKey: (key) => `${key} is the key of a product without variants, so no variant can have it.`,
  variantsKey: (key, other) =>
    `${key} is the key of a variant of ${other}, so no product without variants can have it.`,
  ownValue: (key) => `The product ${key} has variants, and so no price or stock of its own. Set theirs.`,
};

/** A SELECT of the `key` of each product that the same transaction deletes. */
type Removed = (bind: Bind) => string;

function problemsSql(patches: Patches, removed: Removed, bind: Bind): string {
  // `fates` has, for a product that is named, its number of variants, null if they stay, or -1 if it goes.
  const fate = (key: string) => `((select fates from named) ->> ${key})::integer`;
  const endsBare = (key: string) => `coalesce(${fate(key)} = 0,
    ((select fates from named) ? ${key} or exists (select from ${probe('products', 'key', key)} stored))
    and not exists (select from ${probe('variants', 'product_key', key)} stored))`;
  return `with named as materialized (
      select jsonb_object_agg(key, fate) as fates from (
        select p.key, jsonb_array_length(p.patch -> 'variants') as fate from ${productPatches(patches, bind)}
        union all select key, -1 from (${removed(bind)}) removed) products
    )
    select * from (
      select product as "productKey", jsonb_build_array('variants', place, 'key') as path, listed.key,
        case when nth > 1 then first else t.product_key end as other,
        case when nth > 1 then 'repeated'
          when t.product_key <> product and ${fate('t.product_key')} is null then 'taken'
          when ${endsBare('listed.key')} then 'productsKey' end as rule
      from (
        select p.key as product, v.key, v.place, row_number() over same as nth, first_value(p.key) over same as first
        from ${productPatches(patches, bind)}, ${variantPatches} window same as (partition by v.key order by p.key, v.place)
      ) listed left join ${probe('variants', 'key', 'listed.key')} t on true
      offset 0
    ) variants where rule is not null
    union all
    select p.key, '["key"]', p.key, t.product_key, 'variantsKey'
    from ${productPatches(patches, bind)}, ${probe('variants', 'key', 'p.key')} t
    where case when t.key is not null and ${fate('t.product_key')} is null then ${endsBare('p.key')} end
    union all
    select p.key, jsonb_build_array(member), p.key, null, 'ownValue'
    from ${productPatches(patches, bind)}, unnest('{price,compareAt,inStock}'::text[]) member
    where case when p.patch ->> member is null then false
      when p.patch ? 'variants' then member <> 'inStock' and p.patch #> '{variants,0}' is not null
      else exists (select from ${probe('variants', 'product_key', 'p.key')} stored) end
    order by 1, 2`;
}

/** What would be wrong with keys and own prices once all the patches are stored. */
export async function findKeyProblems(
  query: Query,
  tenantId: string,
  patches: Patches,
  removed: Removed = () => 'select null::text as key where false',
): Promise<KeyProblem[]> {
  const rows = await query<Omit<KeyProblem, 'message'> & { key: string; other: string | null }>(
    statementOver(tenantId, patches, (bind) => problemsSql(patches, removed, bind)),
  );
  return rows.map(({ key, other, ...problem }) => ({
    ...problem,
    message: messages[problem.rule](quoted(key), quoted(other ?? '')),
  }));
}
