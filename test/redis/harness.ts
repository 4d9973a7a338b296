import { onTestFinished } from 'vitest';
import { parseSettings } from '../../src/app/settings.ts';
import { Redis } from '../../src/redis/redis.ts';
import { until } from '../support/servers.ts';

/** A deadline that no healthy call misses, however busy the machine. */
export const patient = { redisTimeoutMs: 10_000 };

/** Stops a server when the test ends. */
export async function forThisTest(starting) {
  const server = await starting;
  onTestFinished(() => server.stop());
  return server;
}

export function recordingLog() {
  const lines = [];
  const add = (fields, message) => lines.push({ message, ...fields });
  return { lines, info: add, warn: add, error: add };
}

/** A client that may not have connected yet, and is closed when the test ends. */
export function openRedis(settings, log = recordingLog()) {
  const redis = new Redis(parseSettings({ ...patient, ...settings }), log);
  onTestFinished(() => redis.close());
  return redis;
}

export function connected(redis) {
  return until('Redis to be connected', () => redis.inspect().isConnected && redis);
}

export function connectRedis(settings, log = undefined) {
  return connected(openRedis(settings, log));
}

export function numbered(count, stem = 'key-') {
  return Array.from({ length: count }, (_, index) => `${stem}${index}`);
}

/** Entries whose values are their keys. */
export function entriesFor(keys, ttlMs = 60_000) {
  return keys.map((key) => ({ key, value: key, ttlMs }));
}

/** How often the server ran each command during `work`, leaving out this function's own. */
export async function commandsDuring(server, work) {
  await server.command('CONFIG', 'RESETSTAT');
  await work();
  const stats = await server.command('INFO', 'commandstats');
  const counts = [...stats.matchAll(/^cmdstat_(\w+):calls=(\d+)/gm)].map(([, name, calls]) => [name, +calls]);
  return Object.fromEntries(counts.filter(([name]) => !['info', 'auth'].includes(name)));
}
