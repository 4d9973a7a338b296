import { type CommandClient, inTransaction } from './command-client.ts';
import { addTenant } from './tenants.ts';

/** A row of shelfgate.products, under its column names. */
export interface SeedRow {
  readonly key: string;
  readonly name: string;
  readonly names: Record<string, string>;
  readonly description: string;
  readonly descriptions: Record<string, string>;
  readonly slug: string;
  readonly category: string;
  readonly price_minor: number | null;
  readonly in_stock: boolean;
  readonly created_at: Date;
}

const columns =
  'key, name, names, description, descriptions, slug, category, price_minor, in_stock, created_at';

export function seedTenant(
  client: CommandClient,
  { id, currency, rows }: { id: string; currency: string; rows: SeedRow[] },
): Promise<void> {
  return inTransaction(client, async () => {
    await addTenant(client, id, currency);
    await client.query(
      `insert into shelfgate.products (tenant_id, ${columns})
        select $1, ${columns} from json_populate_recordset(null::shelfgate.products, $2)`,
      [id, JSON.stringify(rows)],
    );
  });
}
