import { execFile } from 'node:child_process';
import { createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { formatMinor } from '../../src/domain/money.ts';
import { client, secret, tokenFor } from '../support/gateway.ts';
import { runCommand, spawnGateway } from '../support/processes.ts';
import { sqlOn } from '../support/servers/postgres.ts';
import { postgresBin } from '../support/servers.ts';

const words = 'oak steel linen copper stone wool glass maple lamp chair mug kettle rug shelf bag vase'.split(
  ' ',
);
const reportPeak = `data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))`;
const command = [process.execPath, '--import', reportPeak, join(import.meta.dirname, '../../src/cli/bin.ts')];

/** Both loaders get the same products in the same order, which is not that of their keys. */
function* csv(count: number, header: string, line: (key: string, minor: string, rest: string) => string) {
  yield `${header},name,category,slug,in_stock\n`;
  for (let n = 0; n < count; n++) {
    const id = (n * 2_654_435_761) % 2 ** 32;
    const name = [0, 4, 8].map((shift) => words[(id >>> shift) % 16]).join(' ');
    const rest = `${name} ${id % 997},Category ${id % 50},${name.replaceAll(' ', '-')}-${n},${id % 7 > 0}`;
    yield `${line(`SKU-${id.toString(36)}`, String(99 + (id % 250_000)), rest)}\n`;
  }
}

/** Times `work` while a gateway is asked for a product fifty times a second. */
async function whileReading<Result>(query, work: () => Promise<Result>) {
  const reads = { count: 0, failed: 0, slowestMs: 0 };
  let isDone = false;
  const reading = (async () => {
    for (; !isDone; await sleep(20)) {
      const sent = performance.now();
      const { data } = await query('{ product(key: "steady") { price { amount } } }');
      reads.count++;
      if (data?.product?.price.amount !== '1.00') reads.failed++;
      reads.slowestMs = Math.max(reads.slowestMs, performance.now() - sent);
    }
  })();
  const start = performance.now();
  const result = await work().finally(() => {
    isDone = true;
  });
  const seconds = (performance.now() - start) / 1000;
  await reading;
  return { ...result, ...reads, seconds };
}

/** `shelfgate import` against psql's `\copy`, each into the same empty table with its indexes and triggers. */
export default async function importSuite({
  url,
  quick = false,
  count = quick ? 5000 : Number(process.env.IMPORT_ROWS ?? 1_000_000),
}) {
  const sql = sqlOn(url);
  const folder = mkdtempSync(join(tmpdir(), 'shelfgate-bench-'));
  const [forImport, forCopy] = [join(folder, 'import.csv'), join(folder, 'copy.csv')];
  await pipeline(
    csv(count, 'key,price', (key, minor, rest) => `${key},${formatMinor(minor, 2)},${rest}`),
    createWriteStream(forImport),
  );
  await pipeline(
    csv(count, 'tenant_id,key,price_minor', (...cells) => `bench,${cells}`),
    createWriteStream(forCopy),
  );

  const reset = async () => {
    await sql(
      "truncate shelfgate.products; insert into shelfgate.products (tenant_id, key, price_minor) values ('bench', 'steady', 100)",
    );
    await sql('checkpoint');
  };
  const fingerprint = async () =>
    JSON.stringify(
      await sql(
        `select count(*), sum(hashtext(row(key, price_minor, name, category, slug, in_stock)::text)) from shelfgate.products`,
      ),
    );
  const shelfgate = async (expected: (stdout: string) => boolean, ...args: string[]) => {
    const { code, stdout, stderr } = await runCommand([...args, '--tenant', 'bench'], {
      command,
      env: { DATABASE_URL: url },
    });
    if (code !== 0 || !expected(stdout))
      throw new Error(`${args[0]} went wrong: ${stdout.slice(0, 200)}${stderr}`);
    return { megabytes: (Number(/peak (\d+)/.exec(stderr)?.[1]) * 1024) / 1e6 };
  };

  await sql("insert into shelfgate.tenants values ('bench', 'USD', 2)");
  const gateway = await spawnGateway({ DATABASE_URL: url, JWT_SECRET: secret });
  try {
    const query = client(gateway.url, await tokenFor('bench'));
    const columns = 'tenant_id, key, price_minor, name, category, slug, in_stock';
    const psqlArgs = [url, '-X', '-c', `\\copy shelfgate.products (${columns}) from '${forCopy}' csv header`];
    await reset();
    const copy = await whileReading(query, () => promisify(execFile)(postgresBin('psql'), psqlArgs));
    const copied = await fingerprint();
    await reset();
    const first = await whileReading(query, () =>
      shelfgate((out) => out.startsWith(`${count} created`), 'import', forImport),
    );
    if ((await fingerprint()) !== copied) throw new Error('The import and \\copy stored different products.');
    const again = await whileReading(query, () =>
      shelfgate((out) => out.includes(` ${count} unchanged`), 'import', forImport),
    );
    const exported = await whileReading(query, () =>
      shelfgate((out) => out.split('\n').length === count + 3, 'export'),
    );

    const size = `${count.toLocaleString('en')} rows`;
    const runs = {
      "psql's `\\copy`": copy,
      '`import`': first,
      '`import` again, unchanged': again,
      '`export`': exported,
    };
    const ratio = first.seconds / copy.seconds;
    return {
      columns: [size, 'Seconds', 'Peak MB', 'Reads meanwhile', 'Failed', 'Slowest read, ms'],
      rows: Object.entries(runs).map(([name, run]) => [
        name,
        run.seconds.toFixed(1),
        run.megabytes?.toFixed(0) ?? '',
        ...[run.count, run.failed, Math.round(run.slowestMs)].map(String),
      ]),
      goals: [
        {
          goal: `Import ${size} in at most twice the time of \`\\copy\``,
          result: `${ratio.toFixed(2)} times`,
          met: ratio <= 2,
        },
        {
          goal: `Import ${size} in under 300 MB`,
          result: `${first.megabytes.toFixed(0)} MB`,
          met: first.megabytes < 300,
        },
        {
          goal: 'A gateway keeps serving during the import',
          result: `${first.failed} of ${first.count} reads failed`,
          met: first.failed === 0,
        },
      ],
      note: 'The import is timed from process start to exit, with its checks and ANALYZE. Memory is that of its process.',
    };
  } finally {
    await gateway.stop();
    rmSync(folder, { recursive: true });
  }
}
