import { quoted } from '../../domain/errors.ts';
import {
  type Column,
  identityOf,
  integerTypes,
  numberTypes,
  type TableName,
  tableLabel,
} from '../catalog/mapping.ts';
import type { Source } from '../catalog/source.ts';

/** What `shelfgate.describe_columns` gives. */
export interface DescribedColumn {
  readonly name: string;
  readonly type: string;
  readonly declaredType: string;
  readonly labels: readonly string[] | null;
  /** False under a collation that takes different strings for equal. */
  readonly isDeterministic: boolean;
  readonly isGenerated: boolean;
  readonly isVirtual: boolean;
  readonly isReadable: boolean;
}

export interface DescribedTable extends TableName {
  readonly mayUseSchema: boolean;
  /** The columns of each unique index. */
  readonly uniqueKeys: readonly (readonly string[])[];
  readonly columns: readonly DescribedColumn[];
}

/** Types within which the generated SQL means the same. */
const textTypes = ['text', 'character varying', 'citext'];

function columnMisfit(relied: Column, now: DescribedColumn | undefined): string | undefined {
  if (!now) return 'is gone';
  // A number that is printed into scopes must stay an integer. Any other is only calculated with.
  const families = [textTypes, relied.isCompared ? integerTypes : numberTypes];
  const isAlike = families.some((family) => family.includes(relied.type) && family.includes(now.type));
  if (relied.type !== now.type && !isAlike) return `was ${relied.type}, and is now ${now.declaredType}`;
  if (now.isVirtual) return 'is now virtual';
  if (relied.isCompared && !now.isDeterministic) return 'now has a nondeterministic collation';
  const { enumeration } = relied;
  if (!enumeration) return undefined;
  const kept = now.labels?.filter((label) => enumeration.labels.includes(label));
  const isSame =
    now.declaredType === enumeration.name && JSON.stringify(kept) === JSON.stringify(enumeration.labels);
  return isSame ? undefined : 'has an enum type that was renamed, or one of whose labels was';
}

/** Each column that a mapping relies on, with its table. */
export function reliedColumns({ root }: Source): { table: TableName; column: Column }[] {
  return root.all.flatMap(({ rows, parent, tablePlace }) => {
    const { on = [], tenant, each, where, fields } = rows;
    const expressions = [...Object.values(fields), ...(where ? [where] : [])];
    const own = [
      ...on.map((pair) => pair.own),
      tenant,
      each,
      ...expressions.flatMap(({ columns }) => columns),
    ];
    return [
      ...own.map((column) => ({ table: tablePlace.rows.table, column })),
      ...on.map((pair) => ({ table: parent?.tablePlace.rows.table, column: pair.parent })),
    ].flatMap(({ table, column }) => (table && column ? { table, column } : []));
  });
}

/** Why the tables, as they are now, cannot be served by this mapping, and what to do about it. */
export function misfitOf(source: Source, tables: readonly DescribedTable[]): string | undefined {
  const again = 'undo that, or run `shelfgate attach` again';
  const found = (table: TableName) =>
    tables.find(({ schema, name }) => schema === table.schema && name === table.name);
  for (const { table, column } of reliedColumns(source)) {
    const label = tableLabel(table);
    const now = found(table);
    if (!now) return `The table ${label} is gone: ${again}.`;
    const described = now.columns.find(({ name }) => name === column.name);
    const misfit = columnMisfit(column, described);
    if (misfit) return `The column ${quoted(column.name)} of ${label} ${misfit}: ${again}.`;
    const [schema] = /^("(?:[^"]|"")*"|[^.]*)/.exec(label) ?? [];
    if (!now.mayUseSchema)
      return `The gateway's role may not use ${label}: grant usage on schema ${schema} to it.`;
    if (!described?.isReadable)
      return `The gateway's role may not read ${label}: grant select on ${label} to it.`;
  }
  for (const { rows } of [source.root, ...source.variants]) {
    const { table, mayRepeatKeys } = rows;
    if (!table || mayRepeatKeys) continue;
    const identity = identityOf(rows).map(({ name }) => name);
    const isUnique = found(table)?.uniqueKeys.some((names) => names.every((name) => identity.includes(name)));
    if (!isUnique) return `The key of ${tableLabel(table)} has lost its unique index: ${again}.`;
  }
  return undefined;
}
