import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCommand } from '../../support/processes.ts';
import { sqlOn } from '../../support/servers/postgres.ts';
import { ask, merchant, secret } from '../requests.ts';
import { goodsOf } from './goods.ts';

export type Scene = Awaited<ReturnType<typeof openScene>>;

export interface Step {
  /** Without one it only prepares the steps after it. */
  title?: string;
  /** Its job is ten times as large on the large input. Otherwise it is the same job beside more data. */
  grows?: boolean;
  /** Each sample must ask for something that no other has. */
  samples?: number;
  /** What is timed is the last request or command that it makes. It throws unless the result is right. */
  run(scene: Scene, sample: number): Promise<unknown>;
}

/** An empty database, with `size` products to put in it for the tenant `shop`. */
export async function openScene(bench, { postgres, start }, name: string, size: number) {
  const database = `copy_${name}_${size}`;
  const url = await postgres.copy('template0', database);
  const sql = sqlOn(url);
  let server;

  async function timed<Result>(work: () => Promise<Result>) {
    const startedAt = performance.now();
    const result = await work();
    scene.lastMs = performance.now() - startedAt;
    return result;
  }

  const scene = {
    size,
    sql,
    goods: goodsOf(size),
    lastMs: Number.NaN,
    /** What a step leaves for a later one. */
    kept: {} as Record<string, string>,
    async serve() {
      server = await start('shelfgate', { catalog: database });
    },
    close: () => server?.stop(),
    /** Gives the answer's one field. */
    async api(query: string, variables = {}, caller = merchant) {
      return Object.values(await timed(() => ask(server.origin, { ...caller, query, variables })))[0];
    },
    /** Gives the standard output, which must match. */
    async shelfgate(line: string, expected: RegExp) {
      const { code, stdout, stderr } = await timed(() =>
        runCommand(line.split(' '), {
          command: [process.execPath, bench.builds.shelfgate.bin],
          cwd: bench.scratchFolder,
          env: { DATABASE_URL: url, JWT_SECRET: secret },
        }),
      );
      strictEqual(code, 0, `${line} failed: ${stdout.slice(0, 1000)}${stderr.slice(0, 1000)}`);
      ok(expected.test(stdout), `${line} printed ${stdout.slice(0, 1000)}`);
      return stdout;
    },
    /** Gives a name that commands find it by. */
    file(fileName: string, content: string | Uint8Array) {
      writeFileSync(join(bench.scratchFolder, fileName), content);
      return fileName;
    },
    /** That the rows of a FROM clause have just these prices, by their number and sum. */
    async expectPrices(from: string, amounts: number[]) {
      const [stored] = await sql(
        `select count(price_minor)::int, coalesce(sum(price_minor), 0)::float8 as sum from shelfgate.${from}`,
      );
      deepStrictEqual(stored, { count: amounts.length, sum: amounts.reduce((sum, it) => sum + it, 0) });
    },
  };
  return scene;
}
