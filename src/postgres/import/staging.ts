import type { ProductPatch, VariantPatch } from '../../domain/patch.ts';
import type { NamedValue } from '../../domain/product.ts';
import type { CommandClient } from '../command-client.ts';
import { readCursor } from '../cursor.ts';
import { probe } from '../writes/patches.ts';

// A file's products wait in a temporary table that lives as long as the import's transaction. They are sent
// as JSON, not by COPY, which embedded Postgres lacks.

export interface FileSale {
  readonly key: string;
  readonly list: string;
  readonly startsAt: string | null;
  readonly endsAt: string | null;
  readonly price: string;
}

/** A variant's prices beyond its regular one. A patch's rules hold, and amounts are in their list's minor units. */
interface Offers {
  readonly listPrices?: Readonly<Record<string, Pick<VariantPatch, 'price' | 'compareAt'>>>;
  readonly sales?: readonly FileSale[];
}

export type FileVariant = VariantPatch & Offers;
export type FileProduct = Omit<ProductPatch, 'variants'> &
  Offers & { readonly variants?: readonly FileVariant[] };

/** What a file speaks for, beyond what each patch says. */
export interface Reach {
  /** The attributes of other names stay. Undefined if none does. */
  readonly attributes?: readonly string[];
  /** Set if a row's key may name a stored variant, which then takes these members. */
  readonly variantMembers?: readonly string[];
  /** A variant's `sales` replace those whose keys start with this. */
  readonly sales?: string;
  readonly hasListPrices?: boolean;
  /** The file has nothing but prices in this list. */
  readonly onlyList?: string;
  /** It has all that a catalog holds, so that pruning also removes the locales, lists' prices and sales it lacks. */
  readonly isWhole?: boolean;
}

export interface CellProblem {
  readonly line: number;
  /** Without these two, the problem is a sentence about the whole product. */
  readonly column?: string;
  readonly value?: string;
  /** Ends a sentence that starts with the value. */
  readonly problem: string;
}

/** A product, from one or more rows of the file. It has either a patch or problems. */
export interface StagedRow {
  readonly line: number;
  readonly rows: number;
  readonly key?: string;
  readonly patch?: FileProduct;
  readonly problems?: CellProblem[];
  /** The row is about a product, but its key is too damaged to say which. */
  readonly hides_key?: boolean;
  /** For a row whose key is unknown: texts of which one may be its product's key, slug or name. */
  readonly clues?: string[];
}

export interface BadRow {
  readonly line: number;
  readonly rows: number;
  readonly problems: readonly CellProblem[];
  readonly hidesKey: boolean | null;
}

const rowType = `(line integer, rows integer, key text collate "C", patch jsonb, problems jsonb, hides_key boolean, clues text[])`;

/** Gives the number of the file's rows. While Postgres stores one batch, the next is read. */
export async function stageRows(client: CommandClient, batches: AsyncIterable<StagedRow[]>): Promise<number> {
  // Compiling these statements would take longer than it saves.
  await client.query('set local jit = off');
  await client.query(`create temporary table import_rows ${rowType} on commit drop`);
  let count = 0;
  let stored: Promise<unknown> | undefined;
  try {
    for await (const rows of batches) {
      const json = JSON.stringify(rows);
      await stored;
      stored = client.query(
        `insert into pg_temp.import_rows select * from jsonb_to_recordset($1) as ${rowType}`,
        [json],
      );
      // Its failure is thrown where it is awaited, which may be after the next batch is read.
      stored.catch(() => {});
      for (const row of rows) count += row.rows;
    }
  } finally {
    await stored;
  }
  await client.query('create index on pg_temp.import_rows (key); analyze pg_temp.import_rows (key, line)');
  return count;
}

export interface KeyHolder {
  readonly product: string;
  readonly options: readonly NamedValue[];
}

/** For each of the keys that names a stored variant, or a product that is its own variant, whose it is. */
export async function keyHolders(client: CommandClient, tenantId: string, keys: readonly string[]) {
  const { rows } = await client.query<KeyHolder & { key: string }>(
    `select wanted.key, t.product_key as product, t.options
    from unnest($2::text[]) wanted (key), ${probe('variants', 'key', 'wanted.key')} t
    union all select wanted.key, t.key, '[]' from unnest($2::text[]) wanted (key), ${probe('products', 'key', 'wanted.key')} t
    where not exists (select from ${probe('variants', 'product_key', 't.key')} v offset 0)`,
    [tenantId, keys],
  );
  return new Map(rows.map((holder) => [holder.key, holder]));
}

/** The first product with a key stands. Each later one becomes a bad row, and gives up the key. */
export async function rejectRepeatedKeys(client: CommandClient, keyHeader: string): Promise<void> {
  await client.query(
    `update pg_temp.import_rows r set key = null, patch = null, problems = coalesce(r.problems, '[]') || jsonb_build_object(
        'line', r.line, 'column', $1::text, 'value', r.key, 'problem', 'repeats the key of line ' || repeated.line)
      from (select key, min(line) as line from pg_temp.import_rows group by key having count(*) > 1) repeated
      where r.key = repeated.key and r.line > repeated.line`,
    [keyHeader],
  );
}

export async function rejectProducts(
  client: CommandClient,
  faults: readonly { productKey: string; message: string }[],
) {
  await client.query(
    `update pg_temp.import_rows r set patch = null, problems = (
        select jsonb_agg(jsonb_build_object('line', r.line, 'problem', message)) from unnest(messages) message)
      from (select key collate "C", array_agg(distinct message) as messages
        from unnest($1::text[], $2::text[]) fault (key, message) group by 1) faults
      where r.key = faults.key`,
    [faults.map(({ productKey }) => productKey), faults.map(({ message }) => message)],
  );
}

export function badRows(client: CommandClient): AsyncGenerator<BadRow[]> {
  return readCursor(
    client,
    'select line, rows, problems, hides_key as "hidesKey" from pg_temp.import_rows where problems is not null order by line',
  );
}
