import { parseColumnFlags } from '../../domain/column-flags.ts';
import { flatFields, flatParts } from '../catalog/flat.ts';
import type { Mapping } from '../catalog/mapping.ts';
import type { MappingFile, WrittenValue } from './mapping-file.ts';
import { refusal } from './table.ts';

/** The flags for one table with a product in each row. */
export interface ShortForm {
  /** As in SQL. */
  readonly table: string;
  readonly priceUnit: Mapping['priceUnit'];
  /** FIELD=COLUMN pairs. */
  readonly column: readonly string[];
  readonly tenantColumn?: string;
  readonly where?: string;
  readonly writable?: boolean;
}

const forms = [...flatFields, 'name:LOCALE', 'description:LOCALE', 'attribute:NAME'];

/** The file that the flags are short for. */
export function spellOut(flags: ShortForm): MappingFile {
  const { table, priceUnit, tenantColumn, where, writable } = flags;
  const pairs = parseColumnFlags(flags.column, forms);
  const plain = Object.fromEntries(pairs.flatMap((it) => (it.qualifier ? [] : [[it.field, it.column]])));
  const qualified = (field: string): Record<string, string> =>
    Object.fromEntries(
      pairs.flatMap((it) => (it.field === field && it.qualifier ? [[it.qualifier, it.column]] : [])),
    );
  if (!plain.key) throw refusal('Name the column that identifies a product with --column key=COLUMN.');
  if (writable && !plain.price) throw refusal('--writable needs --column price=COLUMN.');
  const parts = flatParts<WrittenValue>(
    {
      columns: plain,
      names: qualified('name'),
      descriptions: qualified('description'),
      attributes: qualified('attribute'),
    },
    (value) => ({ value }),
  );
  return { priceUnit, writable, products: { table, tenantColumn, where, ...parts } };
}
