import { defaultList } from '../../domain/prices.ts';
import type { Query } from '../connections.ts';
import { onlyRow } from '../statement.ts';
import { probe } from '../writes/patches.ts';
import type { ImportScope } from './complete.ts';
import { stagedVariants } from './offers.ts';

const shown = 5;

/** Of a regular price, in its list's minor units. */
export interface PriceMove {
  readonly key: string;
  readonly list: string;
  readonly from: string;
  readonly to: string | null;
}

/** What a person should see of a plan besides its counts. */
export interface Highlights {
  /** The first few keys, by what happens to their products. */
  readonly examples: Partial<Record<'created' | 'changed' | 'removed', string[]>>;
  /** The largest, by ratio. A price that goes, or comes from or to zero, is first. */
  readonly moves: readonly PriceMove[];
  readonly moveCount: number;
  /** Of products that stay. */
  readonly removedVariants: number;
  /** What pruning takes from: the tenant's products, or with one list that list's prices. */
  readonly pruned: { readonly count: number; readonly of: number };
}

/** A handful is never "most", however small the catalog. */
export function prunesMost({ pruned }: Highlights): boolean {
  return pruned.count > Math.max(5, pruned.of / 2);
}

export async function findHighlights(
  query: Query,
  { tenantId, prune, onlyList }: ImportScope,
): Promise<Highlights> {
  const pruned =
    onlyList === undefined
      ? ['pg_temp.import_removed', 'shelfgate.products where tenant_id = $1']
      : [
          'pg_temp.import_list_prices where price_minor is null',
          'shelfgate.list_prices where (tenant_id, list_id) = ($1, $2)',
        ];
  const [count, of] = pruned.map((rows) => (prune ? `(select count(*) from ${rows})` : '0'));
  const text = `with moves as (
      select * from (
        select o.variant_key as key, '${defaultList}' as list, coalesce(v.price_minor, t.price_minor) as was,
          (o.patch ->> 'price')::bigint as becomes
        from ${stagedVariants('import_plan where not is_new')}
          left join ${probe('variants', 'key', 'o.variant_key')} v on true, ${probe('products', 'key', 'o.product_key')} t
        where o.patch ? 'price'
        union all select variant_key, list_id, was, price_minor from pg_temp.import_list_prices) prices
      where was is not null and was is distinct from becomes
    )
    select $2::text, json_build_object(
      'examples', (select coalesce(json_object_agg(kind, array(
          select key from pg_temp.import_actions where action = kind order by key limit ${shown})), '{}')
        from unnest('{created,changed,removed}'::text[]) kind),
      'moves', array(select json_build_object('key', key, 'list', list, 'from', was::text, 'to', becomes::text) from moves
        order by greatest(was, becomes)::numeric / nullif(least(was, coalesce(becomes, 0)), 0) desc nulls first, key limit ${shown}),
      'moveCount', (select count(*) from moves),
      'removedVariants', (select count(*) from pg_temp.import_plan p,
        lateral (select array(select jsonb_array_elements(patch -> 'variants') ->> 'key') as keys offset 0) listed,
        ${probe('variants', 'product_key', 'p.key')} v where not is_new and patch ? 'variants' and v.key <> all (keys)),
      'pruned', json_build_object('count', ${count}, 'of', ${of})) as highlights`;
  return onlyRow(await query<{ highlights: Highlights }>({ text, values: [tenantId, onlyList ?? null] }))
    .highlights;
}
