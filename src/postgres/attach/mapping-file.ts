import { z } from 'zod';
import { quoted } from '../../domain/errors.ts';
import { model, type PartName } from '../../domain/model.ts';
import { refusal } from './table.ts';

const name = z.string().min(1);

const value = z.union(
  [name, z.strictObject({ sql: name }), z.strictObject({ value: z.union([name, z.boolean()]) })],
  'Give a column\'s name, { "sql": "an expression" } or { "value": "a constant" }',
);

export type WrittenValue = z.infer<typeof value>;

/** `Rows` as a file has them, with tables and columns by name. */
export interface WrittenRows {
  readonly part?: PartName;
  readonly table?: string;
  /** The parent's columns by the table's own. With none, every row joins, as suits a table of settings. */
  readonly on?: Readonly<Record<string, string>>;
  readonly tenantColumn?: string;
  readonly where?: string;
  readonly required?: boolean;
  readonly fields?: Readonly<Record<string, WrittenValue>>;
  readonly nested?: readonly WrittenRows[];
}

const common = {
  comment: z.string().optional(),
  tenantColumn: name.optional(),
  where: name.optional(),
  fields: z.record(name, value).optional(),
  nested: z.array(z.lazy((): z.ZodType<WrittenRows> => rows)).optional(),
};

const rows = z.strictObject({
  ...common,
  part: z.enum(Object.keys(model).filter((part) => part !== 'product') as PartName[]).optional(),
  table: name.optional(),
  on: z.record(name, name).optional(),
  required: z.boolean().optional(),
});

const file = z.strictObject({
  comment: common.comment,
  priceUnit: z.enum(['major', 'minor', 'hundredths']),
  named: z.record(name, rows).optional(),
  writable: z.boolean().optional(),
  products: z.strictObject({ ...common, table: name }),
});

export type MappingFile = z.infer<typeof file>;

const isObject = (json: unknown): json is Record<string, unknown> =>
  typeof json === 'object' && json !== null;

/** Puts the rows in place of each name in `nested`. A name may use only those before it, so none uses itself. */
function withNamed(json: unknown, named: ReadonlyMap<string, unknown>): unknown {
  if (typeof json === 'string') {
    if (named.has(json)) return named.get(json);
    throw refusal(`The mapping uses ${quoted(json)}, which "named" does not have before that.`);
  }
  if (!isObject(json) || !Array.isArray(json.nested)) return json;
  return { ...json, nested: json.nested.map((child) => withNamed(child, named)) };
}

function expand(json: unknown): unknown {
  if (!isObject(json) || !isObject(json.products)) return json;
  const named = new Map<string, unknown>();
  for (const [name, rows] of Object.entries(json.named ?? {})) named.set(name, withNamed(rows, named));
  return { ...json, named: Object.fromEntries(named), products: withNamed(json.products, named) };
}

/** Checks the shape alone. What it names is checked against the model and the tables as it is resolved. */
export function parseMappingFile(json: unknown): MappingFile {
  const parsed = file.safeParse(expand(json));
  if (parsed.success) return parsed.data;
  throw refusal(`The mapping is not valid:\n${z.prettifyError(parsed.error)}`);
}
