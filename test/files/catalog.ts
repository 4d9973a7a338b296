import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { afterAll, beforeAll } from 'vitest';
import { exportCatalog } from '../../src/files/export.ts';
import { importFile } from '../../src/files/import.ts';
import { withCatalogSnapshot } from '../../src/postgres/import/export.ts';
import { addTenant } from '../../src/postgres/tenants.ts';
import { connect, createDatabase } from '../support/servers.ts';

/** A folder for the calling suite, and a function that saves a new file in it. */
export function useFolder() {
  let folder = '';
  let files = 0;
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'shelfgate-files-'));
  });
  afterAll(() => rmSync(folder, { recursive: true }));
  return (content) => {
    const path = join(folder, `${++files}.csv`);
    writeFileSync(path, content);
    return path;
  };
}

/** One database for the calling suite, and a function that gives a new, empty tenant in it. */
export function useCatalogs() {
  const save = useFolder();
  let database: Awaited<ReturnType<typeof createDatabase>>;
  let session: Awaited<ReturnType<typeof connect>>;
  let tenants = 0;
  beforeAll(async () => {
    database = await createDatabase();
    session = await connect(database.url);
  });
  afterAll(async () => {
    await session.end();
    await database.drop();
  });

  return async (currency = 'USD') => {
    const tenant = `shop${++tenants}`;
    await addTenant(session.client, tenant, currency);
    const rejected = [];
    const report = {};
    const observer = {
      progress: () => () => {},
      opened() {},
      planned(file, highlights) {
        Object.assign(report, highlights, {
          format: file.format.name,
          ignored: file.ignored,
          notes: Object.fromEntries(Array.from(file.notes, ([text, { lines }]) => [text, lines])),
        });
      },
      rejected(rows) {
        for (const { line, problems } of rows)
          rejected.push(...problems.map((found) => ({ line, ...found })));
      },
    };
    return {
      tenant,
      url: database.url,
      sql: session.sql,
      save,
      rejected,
      report,
      client: session.client,
      async load(content, options = {}, client = session.client) {
        const { changeId, ...counts } = await importFile(
          client,
          save(content),
          { tenant, ...options },
          observer,
        );
        Object.assign(report, { changeId });
        return counts;
      },
      /** Each product as the gateway would cache it, with all else that an export reads. */
      async products() {
        const products = [];
        await withCatalogSnapshot(session.client, tenant, async ({ batches }) => {
          for await (const batch of batches) products.push(...batch);
        });
        return products;
      },
      /** Each variant as an array of these columns, in its product's order. */
      async variants(columns = 'key, price_minor') {
        const query = `select ${columns} from shelfgate.variants where tenant_id = $1 order by product_key, position`;
        return (await session.sql(query, [tenant])).map(Object.values);
      },
      /** Each product as an array of these columns, in key order. */
      async rows(columns = 'key, name, price_minor') {
        const query = `select ${columns} from shelfgate.products where tenant_id = $1 order by key`;
        return (await session.sql(query, [tenant])).map(Object.values);
      },
      async exported() {
        const output = new PassThrough();
        const written = output.toArray();
        await exportCatalog(session.client, tenant, output);
        output.end();
        return Buffer.concat(await written).toString();
      },
    };
  };
}
