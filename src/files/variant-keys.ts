import { limits } from '../domain/limits.ts';
import type { FileVariant, KeyHolder, StagedRow } from '../postgres/import/staging.ts';
import type { Survey } from './survey.ts';

// A shop's format gives each variant a key made from its options or its id. The SKU is the better key, as price
// files name it, but it can be missing or shared. And a key that carts already hold must not change.

const valuesOf = ({ options = [] }: Pick<FileVariant, 'options'>) =>
  JSON.stringify(options.map(({ value }) => value));

/** The keys whose holders `withSkuKeys` needs. */
export function possibleKeys(rows: readonly StagedRow[]): string[] {
  return rows.flatMap(
    ({ patch }) => patch?.variants?.flatMap(({ key, sku }) => (sku ? [key, sku] : [])) ?? [],
  );
}

/** With `mayTakeOver`, a product outside the file is about to be removed, so its keys are free. */
export function withSkuKeys(
  row: StagedRow,
  holders: ReadonlyMap<string, KeyHolder>,
  survey: Survey,
  mayTakeOver: boolean,
): StagedRow {
  const { patch } = row;
  if (!patch?.variants) return row;
  const bySku = Map.groupBy(patch.variants, ({ sku }) => sku);
  const taken = new Set<string>();
  const keyOf = (variant: FileVariant): string => {
    const { key, sku } = variant;
    if (!sku || sku.length > limits.keyCharacters || taken.has(sku)) return key;
    if (holders.get(key)?.product === patch.key) return key;
    const holder = holders.get(sku);
    const isShared = survey.isRepeated(sku) || bySku.get(sku)?.length !== 1;
    const isItsOwn = holder?.product === patch.key && (!isShared || valuesOf(holder) === valuesOf(variant));
    const namesProduct = sku !== patch.key && survey.sizeOf(survey.groupOf(sku)) > 0;
    if (!isItsOwn && (isShared || namesProduct || (holder && !mayTakeOver))) return key;
    taken.add(sku);
    return sku;
  };
  return {
    ...row,
    patch: { ...patch, variants: patch.variants.map((variant) => ({ ...variant, key: keyOf(variant) })) },
  };
}
