import { quoted } from '../../domain/errors.ts';
import { fieldsOf, model, type Part } from '../../domain/model.ts';
import { columnOf, tableLabel } from '../catalog/mapping.ts';
import type { Place } from '../catalog/place.ts';
import type { Source } from '../catalog/source.ts';
import { refusal } from './table.ts';

function partProblem(place: Place): string | undefined {
  const { part, parent } = place;
  const { owner, needs }: Part = model[part];
  if (parent && parent.part !== 'product' && parent.part !== 'variant') {
    return `cannot be nested in the ${parent.part}`;
  }
  if (owner === 'variant' && parent?.part !== 'variant') {
    return 'must be nested in the variant. Where a product is its own only variant, give that part no table';
  }
  const missing = needs.find((field) => !place.holderOf(field));
  if (missing) return `needs the field ${quoted(missing)}`;
  const twice = fieldsOf(part).find(
    ([field, { type }]) => place.holdersOf(field).length > 1 && type !== 'text' && type !== 'label',
  );
  if (twice) return `has the field ${quoted(twice[0])} twice, which only a text may be`;
  if (part === 'stock' && !place.holderOf('quantity') && !place.holderOf('reserved')) {
    return 'needs the field "quantity" or "reserved"';
  }
  return needs.includes('key') && !place.own('key') ? 'must have its key in its own table' : undefined;
}

function variantProblem(variant: Place, { root, variants }: Source): string | undefined {
  const { rows, parent, productKey } = variant;
  if (variant !== variants[0]) return 'is a second source of variants, whose keys could clash with the first';
  if (parent !== root) return 'must be nested directly in the products';
  if (rows.table) return productKey ? undefined : "must join on the product's key";
  if (rows.where || variant.nested.some((child) => child.rows.isRequired)) {
    return "is the product's own row, so its conditions belong on the product";
  }
  return columnOf(rows.fields.key)?.name === productKey?.name ? undefined : "must have the product's key";
}

/** Refuses parts that do not stand where the model has them. */
export function checkStructure(source: Source): void {
  for (const place of source.root.all) {
    const { part } = place.rows;
    const problem = part && ((part === 'variant' && variantProblem(place, source)) || partProblem(place));
    const table = place.tablePlace.rows.table;
    if (problem && table) throw refusal(`The ${part} in ${tableLabel(table)} ${problem}.`);
  }
}

/** The one column that `setPrices` would change. */
export function writtenColumn({ root, hasVariants }: Source): string {
  const [price, ...others] = root.sourcesOf('price');
  const { amount, ...more } = price?.rows.fields ?? {};
  const column = columnOf(amount);
  const isPlain = price?.tablePlace === root && !price.rows.where && price.nested.length === 0;
  if (column && isPlain && !hasVariants && others.length + Object.keys(more).length === 0) return column.name;
  throw refusal("Only a mapping whose one price is a plain column of the product's own row can be writable.");
}
