import { execFileSync, execSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { demoProducts } from '../../src/app/demo/catalog.ts';
import { temporaryFolders } from '../support/folders.ts';
import { client, secret, tokenFor } from '../support/gateway.ts';
import { runCommand, spawnCommand, spawnGateway } from '../support/processes.ts';
import { until } from '../support/servers.ts';

const newFolder = temporaryFolders();
const demoLine = 'demo\tUSD\t2\tshelfgate.products\n';
let template;
let firstRuns;

// What an interrupted first start leaves, then two commands at once.
beforeAll(async () => {
  template = newFolder();
  mkdirSync(join(template, '.shelfgate/postgres'), { recursive: true, mode: 0o700 });
  writeFileSync(join(template, '.shelfgate/postgres/PG_VERSION'), 'torn');
  writeFileSync(join(template, '.shelfgate/unfinished'), '');
  firstRuns = await Promise.all([1, 2].map(() => runCommand(['tenant', 'list'], { cwd: template })));
});

/** A copy of the demo, under a path too long for a socket. */
function newDemo() {
  const cwd = join(newFolder(), 'a long path, بالعربية '.repeat(6));
  cpSync(template, cwd, { recursive: true });
  return cwd;
}

async function serve(cwd, env = { JWT_SECRET: secret }) {
  const gateway = await spawnGateway(env, { cwd });
  onTestFinished(() => gateway.stop());
  const ask = client(gateway.url, await tokenFor('demo'));
  const price = async (key) =>
    (await ask(`{ product(key: "${key}") { price { amount } } }`)).data.product?.price.amount;
  return { ...gateway, ask, price };
}

async function holdTransaction(cwd) {
  const program = fileURLToPath(new URL('held-command.ts', import.meta.url));
  const held = spawnCommand([], { cwd, command: [process.execPath, program] });
  onTestFinished(() => void held.child.kill('SIGKILL'));
  await once(held.child.stdout, 'data');
  return { ...held, sockets: decodeURIComponent(new URL(held.streams.stdout).hostname) };
}

/** The database's process is a child of the one that first needed it. */
const databasePid = (parent) => Number(execFileSync('pgrep', ['-P', String(parent)], { encoding: 'utf8' }));

test('the demo catalog is the same each time, with distinct names in two languages', () => {
  const products = demoProducts();
  for (const value of [(p) => p.key, (p) => p.slug, (p) => p.name, (p) => p.names.ar]) {
    expect(new Set(products.map(value)).size).toBe(3457);
  }
  expect(products[0]).toMatchObject({
    key: 'SKU-0001',
    name: 'Siwa Linen Trousers, White',
    price: '4799',
  });
  expect(products.filter((product) => (product.variants?.[0] ?? product).price === null)).toHaveLength(86);
  expect(
    products.filter((product) => /[a-z]/i.test(product.names.ar + (product.descriptions?.ar ?? ''))),
  ).toEqual([]);
});

test('an interrupted first start is done again, once, for two commands at a time', () => {
  expect(firstRuns).toMatchObject([
    { code: 0, stdout: demoLine },
    { code: 0, stdout: demoLine },
  ]);
  expect(existsSync(join(template, '.shelfgate/unfinished'))).toBe(false);
});

test('with nothing set, the curl line works, commands work alongside, and a second server is refused', async () => {
  const cwd = newDemo();
  const gateway = await serve(cwd, {});
  const [curl] = await until('the curl line', () => /^curl .*\n/m.exec(gateway.output()));
  expect(JSON.parse(execSync(curl, { stdio: 'pipe' }).toString()).data.products.nodes).toHaveLength(2);

  const [added, token, second] = await Promise.all([
    runCommand(['tenant', 'add', 'acme', '--currency', 'JPY'], { cwd }),
    runCommand(['token', '--tenant', 'acme'], { cwd }),
    runCommand(['serve'], { cwd, env: { PORT: 0 } }),
  ]);
  expect(added.code).toBe(0);
  const { data } = await client(gateway.url, token.stdout.trim())('{ products { totalCount } }');
  expect(data).toEqual({ products: { totalCount: 0 } });
  expect(second).toEqual({
    code: 1,
    stdout: '',
    stderr: `Another server is already running on the database in ${cwd}/.shelfgate.\n`,
  });
  expect((await gateway.stop()).code).toBe(0);
});

test('[plain-sql] a server starts while a command holds the database, and outlives it', async () => {
  const cwd = newDemo();
  const command = await holdTransaction(cwd);
  expect(statSync(command.sockets).mode & 0o777).toBe(0o700);
  const starting = serve(cwd, { JWT_SECRET: secret, WORKERS: 2 });
  await until('the server to begin', () => existsSync(join(cwd, '.shelfgate/server.lock')));
  command.child.stdin.end();
  expect((await command.finished).code).toBe(0);

  const gateway = await starting;
  expect(await gateway.price('SKU-0001')).toBe('0.00');
  expect((await gateway.stop()).code).toBe(0);
  expect(existsSync(command.sockets)).toBe(false);
});

test('what a command has not committed is never read, and is rolled back when it is killed', async () => {
  const cwd = newDemo();
  const gateway = await serve(cwd);
  const command = await holdTransaction(cwd);
  const read = gateway.price('SKU-0001');
  expect((await fetch(new URL('/health', gateway.url))).status).toBe(200);
  command.child.kill('SIGKILL');
  expect(await read).toBe('47.99');
  expect(await gateway.price('SKU-0002')).toBe('12.99');
});

test('[fresh] acknowledged writes survive kill -9 of the server and of the database', async () => {
  const cwd = newDemo();
  const change = (gateway, amount) =>
    gateway.ask(`mutation { deleteProducts(keys: ["SKU-0002"]) { deletedKeys }
      setPrices(input: { prices: [{ key: "SKU-0001", amount: "${amount}" }] }) { replayed } }`);

  const first = await serve(cwd);
  await change(first, '1.11');
  await first.kill();

  const second = await serve(cwd);
  expect(await second.price('SKU-0001')).toBe('1.11');
  await change(second, '2.22');
  process.kill(databasePid(second.pid), 'SIGKILL');
  expect(await second.finished).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("The embedded database's process has died"),
  });

  const third = await serve(cwd);
  expect(await third.price('SKU-0001')).toBe('2.22');
  expect(await third.price('SKU-0002')).toBeUndefined();
});

test('a damaged database is reported and left as it is', async () => {
  const cwd = newDemo();
  writeFileSync(join(cwd, '.shelfgate/postgres/global/pg_control'), 'torn');
  expect(await runCommand(['tenant', 'list'], { cwd })).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^The database in .* did not open: .*\n$/),
  });
  expect(statSync(join(cwd, '.shelfgate/postgres/global/pg_control')).size).toBe(4);
});
