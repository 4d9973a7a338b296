import { execFile } from 'node:child_process';
import { cpSync, globSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { temporaryFolders } from '../support/folders.ts';
import { client } from '../support/gateway.ts';
import { onNode, runCommand, spawnCommand, spawnGateway } from '../support/processes.ts';
import { until } from '../support/servers.ts';

vi.setConfig({ testTimeout: 180_000, hookTimeout: 600_000 });

const newFolder = temporaryFolders();
const checkout = fileURLToPath(new URL('../..', import.meta.url));
const priceQuery = '{ product(key: "SKU-0001") { price { amount } } }';
let app;
let command;
let packed;

async function run(cwd, program, ...args) {
  const { stdout } = await promisify(execFile)(program, args, { cwd }).catch((error) => {
    throw new Error(`${error.message}${error.stdout}`);
  });
  return stdout;
}

// Packing builds, so it is done in a copy: other tests are using the checkout's dist.
beforeAll(async () => {
  const copy = newFolder();
  const filter = (path) => !/\/(node_modules|dist|\.git|\.shelfgate)$/.test(path);
  cpSync(checkout, copy, { recursive: true, filter });
  symlinkSync(join(checkout, 'node_modules'), join(copy, 'node_modules'));
  await run(copy, 'npm', 'pack');
  const tarball = join(copy, globSync('*.tgz', { cwd: copy })[0]);
  packed = (await run(copy, 'tar', '-tzf', tarball)).match(/(?<=^package\/).*/gm);

  app = newFolder();
  writeFileSync(join(app, 'package.json'), '{ "type": "module" }');
  await run(app, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', tarball);
  command = [process.execPath, join(app, 'node_modules/.bin/shelfgate')];
});

test('the tarball holds the build, the migrations, the SDL and GraphiQL, and no test or benchmark', () => {
  const migrations = readdirSync(join(checkout, 'schema/migrations')).map(
    (name) => `schema/migrations/${name}`,
  );
  expect(packed).toEqual(
    expect.arrayContaining([...migrations, 'schema/schema.graphql', 'dist/graphiql.html']),
  );
  expect(packed.filter((path) => !/^(dist\/|schema\/|package\.json$|[A-Z]+(\.md)?$)/.test(path))).toEqual([]);
  expect(packed.filter((path) => /\btest|bench|build/.test(path))).toEqual([]);
});

test('what is packed imports no package that is missing from the dependencies', () => {
  const installed = (path) => readFileSync(join(app, 'node_modules/shelfgate', path), 'utf8');
  const packageName = /(?<=(^(import|export) .* from |import\()')(?!\.|node:)(@[\w-]+\/)?[\w-]+/gm;
  const imported = packed
    .filter((path) => path.endsWith('.js'))
    .flatMap((path) => installed(path).match(packageName) ?? []);
  expect(new Set(imported)).toEqual(new Set(Object.keys(JSON.parse(installed('package.json')).dependencies)));
});

test('installed, it starts the demo, mints a token, reads a product and changes its price', async () => {
  const gateway = await spawnGateway({}, { cwd: app, command });
  onTestFinished(() => gateway.stop());
  const token = await runCommand(['token', '--tenant', 'demo', '--scope', 'catalog:read catalog:write'], {
    cwd: app,
    command,
  });
  const ask = client(gateway.url, token.stdout.trim());
  expect((await ask(priceQuery)).data.product.price.amount).toBe('47.99');
  await ask('mutation { setPrices(input: { prices: [{ key: "SKU-0001", amount: "5" }] }) { replayed } }');
  expect((await ask(priceQuery)).data.product.price.amount).toBe('5.00');

  const graphiql = await fetch(gateway.url, { headers: { accept: 'text/html' } });
  expect(await graphiql.text()).toContain('mutation ChangePrice');
  const [statusUrl] = /(?<=are at )\S+/.exec(gateway.output());
  expect((await fetch(statusUrl)).status).toBe(200);
  expect((await gateway.stop()).code).toBe(0);
});

test("the manual's createGateway example type-checks, serves and stops", async () => {
  const manual = readFileSync(join(checkout, 'docs/commands.md'), 'utf8');
  const [example] = /(?<=^```ts\n).*?(?=^```$)/ms.exec(manual);
  writeFileSync(join(app, 'server.ts'), example);
  writeFileSync(join(app, 'mistake.ts'), example.replace('databaseUrl', 'databaseURL'));
  const typeRoots = join(checkout, 'node_modules/@types');
  const options = [
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    '--types',
    'node',
    '--typeRoots',
    typeRoots,
  ];
  const typeCheck = (file) => run(app, join(checkout, 'node_modules/.bin/tsc'), ...options, file);
  expect(await typeCheck('server.ts')).toBe('');
  await expect(typeCheck('mistake.ts')).rejects.toThrow(/'databaseURL' does not exist/);

  const server = spawnCommand(['server.ts'], { cwd: app, command: [process.execPath], env: { PORT: 0 } });
  onTestFinished(() => void server.child.kill('SIGKILL'));
  const [port] = await until('the port', () => /(?<=port: )\d+/.exec(server.streams.stdout), 120_000);
  const token = await runCommand(['token', '--tenant', 'demo'], { cwd: app, command });
  const ask = client(`http://127.0.0.1:${port}/graphql`, token.stdout.trim());
  expect((await ask('{ products { totalCount } }')).data.products.totalCount).toBe(3456);
  server.child.kill('SIGTERM');
  expect((await server.finished).code).toBe(0);
});

test('too old a Node gets one sentence', async () => {
  expect(await runCommand(['serve'], { cwd: app, command: onNode('20.20.2', command[1]) })).toEqual({
    code: 1,
    stdout: '',
    stderr: 'Shelfgate needs Node 22.19 or later, and this is Node 20.20.2.\n',
  });
});
