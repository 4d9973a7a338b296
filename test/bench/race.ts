import { checkAnswers, countStaleReads, trueAnswers } from './checks.ts';
import { contenders } from './contenders.ts';
import { figure, medianOf } from './figures.ts';
import { isWrite } from './requests.ts';
import { inTurn, prime } from './stage.ts';
import { times, type Workload } from './workloads.ts';
import { assertAllAnswered, player, recordTape } from './wrk.ts';

function tapeOf({ options, scratchFolder }, { next, length = 150_000, isCold }: Workload) {
  return recordTape(scratchFolder, next, options.quick && !isCold ? Math.min(length, 5000) : length);
}

/** Starts the named servers for a workload, fills their caches, checks their answers and warms them up. */
export async function lineUp(bench, stage, workload: Workload, names: string[]) {
  const tape = tapeOf(bench, workload);
  // These lie past the tape's end, so that checking them warms nothing on a cold one.
  const samples = times(workload.length < 1000 ? 2 : 50, (index) =>
    workload.next((workload.length ?? 0) + index),
  );
  const priming = workload.priming?.();
  const servers = [];
  for (const name of names) {
    const catalog = name === 'baseline' ? name : workload.catalog;
    const env = { ...workload.env };
    if (name === 'ceiling') {
      const [data] = await trueAnswers({ databaseUrl: stage.postgres.urlOf('small') }, [
        samples.find((one) => !isWrite(one)),
      ]);
      env.ANSWER = JSON.stringify({ data });
    }
    const server = await stage.start(name, { catalog, writes: workload.writes && name !== 'ceiling', env });
    const playTape = player(tape, server.origin, workload);
    const play = async (seconds: number) => {
      const outcome = await playTape(seconds);
      assertAllAnswered(name, outcome);
      if (workload.isCold && outcome.laps > 0) throw new Error('The cold keys ran out: use shorter rounds.');
      return outcome;
    };
    const check = async (options) => name === 'ceiling' || checkAnswers(server, samples, options);
    if (name !== 'ceiling') await prime(server, priming);
    await check();
    await play(workload.isCold ? 2 : bench.options.warmUp);
    await server.settle(workload.isCold ? 1000 : 100);
    servers.push({ ...server, play, check });
  }
  return servers;
}

async function measureRound({ postgres, redis }, server, seconds: number) {
  const counters = async () => ({
    statements: await postgres.statements(),
    redisHits: Number(/keyspace_hits:(\d+)/.exec(await redis.command('info', 'stats'))[1]),
    cpuSeconds: server.cpuSeconds(),
  });
  const before = await counters();
  const outcome = await server.play(seconds);
  const after = await counters();
  const each = (counter: string) => (after[counter] - before[counter]) / outcome.requests;
  await server.settle();
  return {
    ...outcome,
    cpuMicroseconds: 1e6 * each('cpuSeconds'),
    statements: 1000 * each('statements'),
    redisHits: 1000 * each('redisHits'),
  };
}

/** Whether a server's first round shows that more would not change who is compared with Shelfgate. */
function isOutrun(name: string, firstRounds, within: number) {
  if (['shelfgate', 'baseline', 'lru'].includes(name)) return false;
  const { rate } = firstRounds.find((round) => round.name === name);
  return name === 'ceiling' || rate < (within / 100) * fastestPackaged(firstRounds).rate;
}

/** Interleaved rounds, and each server's medians. Statements and Redis hits are per 1,000 requests. */
export async function race(bench, stage, workload: Workload, servers) {
  const { within } = bench.options;
  const rounds = Math.min(bench.options.rounds, workload.isCold ? 5 : Infinity);
  const seconds = workload.isCold ? 1 : bench.options.seconds;
  const measured = new Map(servers.map((server) => [server, []]));
  for (let round = 0; round < rounds; round++) {
    const firstRounds = Array.from(measured, ([{ name }, [first]]) => ({ name, ...first }));
    for (const server of inTurn(servers, round)) {
      if (round > 0 && isOutrun(server.name, firstRounds, within)) continue;
      const outcome = await measureRound(stage, server, seconds);
      measured.get(server).push(outcome);
      console.error(`  ${server.name}: ${figure(outcome.rate)} a second`);
    }
  }

  const results = [];
  for (const [server, outcomes] of measured) {
    const { name } = server;
    const figures = ['rate', 'p50', 'p99', 'cpuMicroseconds', 'statements', 'redisHits'];
    const result = Object.fromEntries(figures.map((field) => [field, medianOf(outcomes, field)]));
    const residentMb = server.residentMb();
    await server.check({ mayBeStale: workload.writes && name !== 'shelfgate' });
    const isProbed = workload.writes && workload.priming && name !== 'ceiling';
    const [stale] = isProbed ? await Promise.all([countStaleReads(server), server.play(1)]) : [];
    if (name === 'shelfgate' && stale && stale.afterMutation + stale.afterSql > 0) {
      throw new Error(`Shelfgate gave stale reads: ${JSON.stringify(stale)}`);
    }
    results.push({ name, ...result, residentMb, stale, rounds: outcomes.length });
  }
  return results;
}

export function fastestPackaged(results) {
  return results.filter(({ name }) => contenders[name].isPackaged).sort((a, b) => b.rate - a.rate)[0];
}
