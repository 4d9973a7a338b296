import { once } from 'node:events';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { connect, until } from '../../support/servers.ts';
import { keyOf } from '../catalogs.ts';
import { figure, percentile } from '../figures.ts';
import { situations } from '../report.ts';
import { shopper } from '../requests.ts';
import { onStage } from '../stage.ts';
import { times } from '../workloads.ts';

const key = keyOf(0);
const body = JSON.stringify({
  query: `subscription { productChanged(keys: ["${key}"]) { product { price { amount } } } }`,
});

/** Resolves once the present state has come. `heardAt` tells when each amount arrived. */
async function subscribe(origin: string) {
  const headers = {
    authorization: `Bearer ${shopper.token}`,
    'content-type': 'application/json',
    accept: 'text/event-stream',
  };
  const call = request(`${origin}/graphql`, { method: 'POST', headers, agent: false }).end(body);
  const [response] = await once(call, 'response');
  if (response.statusCode !== 200) throw new Error(`A subscription was answered ${response.statusCode}.`);
  const heardAt = new Map<string, number>();
  createInterface({ input: response })
    .on('line', (line) => {
      const [, amount] = /"amount":"([\d.]+)"/.exec(line) ?? [];
      if (amount) heardAt.set(amount, performance.now());
    })
    // A broken stream shows as changes that never came.
    .on('error', () => {});
  await until('the present state', () => heardAt.size > 0);
  return { heardAt, close: () => call.destroy() };
}

async function measure({ start }, count: number, changes: number) {
  const server = await start('shelfgate', { writes: true });
  const subscribers = [];
  while (subscribers.length < count) {
    subscribers.push(...(await Promise.all(times(100, () => subscribe(server.origin)))));
  }
  const session = await connect(server.databaseUrl);
  const delays = [];
  for (let change = 1; change <= changes; change++) {
    await server.settle(300);
    const sentAt = performance.now();
    await session.sql(
      "update shelfgate.products set price_minor = $1 where tenant_id = 'shop' and key = $2",
      [100 * change, key],
    );
    const arrivals = () => subscribers.flatMap(({ heardAt }) => heardAt.get(`${change}.00`) ?? []);
    await until('every subscriber to hear', () => arrivals().length === count, 10_000).catch(console.error);
    delays.push(...arrivals().map((heardAt) => heardAt - sentAt));
  }
  const residentMb = server.residentMb();
  await session.end();
  for (const { close } of subscribers) close();
  return { delays, residentMb };
}

export default async function* (bench) {
  const [count, changes] = bench.options.quick ? [500, 2] : [5000, 10];
  const { delays, residentMb } = await onStage(bench, 'subscribers', (stage) =>
    measure(stage, count, changes),
  );
  yield {
    title: 'Subscribers',
    columns: ['Subscribers', 'Changes', 'p50 delay ms', 'p99 delay ms', 'RSS MB'],
    rows: [
      [count, changes, percentile(delays, 50) ?? 0, percentile(delays, 99) ?? 0, residentMb].map(figure),
    ],
    summary: situations([
      `A price change reaching ${figure(count)} subscribers`,
      `p50 ${figure(percentile(delays, 50) ?? 0)} ms, p99 ${figure(percentile(delays, 99) ?? 0)} ms`,
    ]),
    goals: [
      {
        goal: 'Every subscriber gets every change',
        result: `${figure(delays.length)} of ${figure(count * changes)}`,
        met: delays.length === count * changes,
      },
    ],
  };
}
