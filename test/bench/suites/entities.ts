import { deepStrictEqual } from 'node:assert';
import { figure, medianOf, ratio } from '../figures.ts';
import { lineUp } from '../race.ts';
import { situations } from '../report.ts';
import { ask, entities } from '../requests.ts';
import { inTurn, onStage } from '../stage.ts';
import { times, workloads } from '../workloads.ts';
import { assertAllAnswered, player, recordTape } from '../wrk.ts';

async function compare(bench, stage) {
  const { rounds, seconds, warmUp } = bench.options;
  const { next, length } = workloads.cart;
  const [server] = await lineUp(bench, stage, workloads.cart, ['shelfgate']);
  const tape = recordTape(
    bench.scratchFolder,
    (index) => entities(next(index).variables.keys),
    length,
    'entities',
  );
  const plays = { byKey: server.play, asEntities: player(tape, server.origin) };
  await plays.asEntities(warmUp);

  const outcomes = times(rounds, () => ({}));
  for (const [round, rates] of outcomes.entries()) {
    for (const [name, play] of inTurn(Object.entries(plays), round)) {
      const outcome = await play(seconds);
      assertAllAnswered(name, outcome);
      rates[name] = outcome.rate;
    }
  }
  await server.check();
  for (const cart of times(20, next)) {
    const { _entities } = await ask(server.origin, entities(cart.variables.keys));
    deepStrictEqual(_entities, (await ask(server.origin, cart)).productsByKey);
  }
  return Object.keys(plays).map((name) => medianOf(outcomes, name));
}

export default async function* (bench) {
  const [byKey, asEntities] = await onStage(bench, 'entities', (stage) => compare(bench, stage));
  yield {
    title: 'Federation',
    columns: ['25 products', 'Requests/s'],
    rows: [
      ['productsByKey', figure(byKey)],
      ['_entities', figure(asEntities)],
    ],
    summary: situations([
      '25 products through `_entities`',
      `${figure(asEntities)} a second`,
      `${figure(byKey)} through \`productsByKey\``,
    ]),
    goals: [
      {
        goal: '_entities within 20% of productsByKey',
        result: ratio(asEntities / byKey),
        met: asEntities >= 0.8 * byKey,
      },
    ],
  };
}
