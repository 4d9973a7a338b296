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
const reportPeak = `data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS,'cpu',process.cpuUsage().user+process.cpuUsage().system))`;
const command = [
  process.execPath,
  '--import',
  reportPeak,
  join(import.meta.dirname, '../../dist/cli/bin.js'),
];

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

/** Products of four variants and three images, with a description of 300 characters. */
function* shopifyCsv(variants: number) {
  yield 'Handle,Title,Body (HTML),Vendor,Type,Tags,Published,Option1 Name,Option1 Value,Option2 Name,Option2 Value,Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,Variant Compare At Price,Image Src,Image Position,Status\n';
  for (let n = 0; n < variants / 4; n++) {
    const id = (n * 2_654_435_761) % 2 ** 32;
    const name = [0, 4, 8].map((shift) => words[(id >>> shift) % 16]).join(' ');
    const handle = `${name.replaceAll(' ', '-')}-${n}`;
    const body = `<p>${`A ${name}, made to last. `.repeat(12).slice(0, 293)}</p>`;
    const lead = `${name} ${id % 997},"${body}",Brand ${id % 200},Category ${id % 50},"${words[id % 16]}, new",true`;
    for (const place of [0, 1, 2, 3]) {
      const first = (text: string) => (place === 0 ? text : '');
      const options = `${first('Size')},${'SM'[place % 2]},${first('Color')},${place < 2 ? 'Red' : 'Blue'}`;
      const offer = `SKU-${id.toString(36)}-${place},shopify,${(id + place) % 7},deny,${formatMinor(String(99 + place * 100 + (id % 250_000)), 2)},`;
      const image = place < 3 ? `https://cdn.example/${handle}-${place}.jpg,${place + 1}` : ',';
      yield `${handle},${first(lead) || ',,,,,'},${options},${offer},${image},${first('active')}\n`;
    }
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

/** Shopify files of two sizes, and a flat file against psql's `\copy`, each into empty tables with their triggers. */
export default async function importSuite({
  url,
  quick = false,
  count = quick ? 5000 : Number(process.env.IMPORT_ROWS ?? 100_000),
  variants = quick ? 4000 : Number(process.env.IMPORT_VARIANTS ?? 250_000),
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
      "truncate shelfgate.products, shelfgate.variants; insert into shelfgate.products (tenant_id, key, price_minor) values ('bench', 'steady', 100)",
    );
    await sql('truncate shelfgate.price_history, shelfgate.search_documents, shelfgate.key_claims');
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
    const [, kilobytes, microseconds] = /peak (\d+) cpu (\d+)/.exec(stderr).map(Number);
    return { megabytes: (kilobytes * 1024) / 1e6, cpuSeconds: microseconds / 1e6 };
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
    const shopify = join(folder, 'shopify.csv');
    const importShopify = async (size: number) => {
      await pipeline(shopifyCsv(size), createWriteStream(shopify));
      await reset();
      const run = await whileReading(query, () =>
        shelfgate((out) => out.startsWith(`${size / 4} created`), 'import', shopify),
      );
      const [{ stored }] = await sql('select count(*)::integer as stored from shelfgate.variants');
      if (stored !== size) throw new Error(`The import stored ${stored} of ${size} variants.`);
      return run;
    };
    const small = await importShopify(variants / 10);
    const large = await importShopify(variants);
    const again = await whileReading(query, () =>
      shelfgate((out) => out.includes(` ${variants / 4} unchanged`), 'import', shopify),
    );
    const exported = await whileReading(query, () =>
      shelfgate((out) => out.split('\n').length === variants * 1.25 + 3, 'export'),
    );

    const [size, few, many] = [
      `${count.toLocaleString('en')} flat rows`,
      ...[variants / 10, variants].map((n) => `${n.toLocaleString('en')} Shopify variants`),
    ];
    const runs = {
      [`psql's \`\\copy\`, ${size}`]: copy,
      [`\`import\`, ${size}`]: first,
      [`\`import\`, ${few}`]: small,
      [`\`import\`, ${many}`]: large,
      'The same again, unchanged': again,
      '`export` of those': exported,
    };
    const slowest = Math.max(first.slowestMs, large.slowestMs);
    const ratio = first.seconds / copy.seconds;
    return {
      columns: [
        'Command',
        'Seconds',
        'Its CPU seconds',
        'Peak MB',
        'Reads meanwhile',
        'Failed',
        'Slowest read, ms',
      ],
      rows: Object.entries(runs).map(([name, run]) => [
        name,
        run.seconds.toFixed(1),
        run.cpuSeconds?.toFixed(1) ?? '',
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
          goal: `Import ${many} in under 60 s and 300 MB`,
          result: `${large.seconds.toFixed(1)} s, ${large.megabytes.toFixed(0)} MB`,
          met: large.seconds < 60 && large.megabytes < 300,
        },
        {
          goal: 'Ten times the variants take at most ten times as long',
          result: `${(large.seconds / small.seconds).toFixed(1)} times`,
          met: large.seconds <= 10 * small.seconds,
        },
        {
          goal: 'During an import, no read fails or takes 250 ms',
          result: `${first.failed + large.failed} failed, slowest ${Math.round(slowest)} ms`,
          met: first.failed + large.failed === 0 && slowest < 250,
        },
      ],
      note: 'The import is timed from process start to exit, with its checks and ANALYZE. CPU and memory are those of its process, not of Postgres.',
    };
  } finally {
    await gateway.stop();
    rmSync(folder, { recursive: true });
  }
}
