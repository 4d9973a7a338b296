import type { Commands } from './clients.ts';

/** What the gateway sends, or has a script send, with arguments that Redis accepts. */
const commandsOn = (key: string) => [
  ['mget', key],
  ['set', key, ''],
  ['unlink', key],
  ['eval', 'return', '1', key],
  ['evalsha', '0', '1', key],
  ['time'],
  ['zadd', key, '0', ''],
  ['zrange', key, '0', '0'],
  ['zscore', key, ''],
  ['zremrangebyscore', key, '0', '0'],
  ['pexpire', key, '0'],
  ['expire', key, '0'],
  ['hset', key, '', ''],
  ['hlen', key],
  ['hrandfield', key],
  ['hdel', key, ''],
];

/**
 * The commands that this user may not run on the gateway's keys. Redis checks a command's rights as it joins a
 * transaction, and this one is never executed, so the connection is of no use afterwards.
 */
export async function deniedCommands(commands: Commands, prefix: string): Promise<string[]> {
  try {
    await commands.call('multi');
  } catch {
    return ['multi'];
  }
  const attempts = ['tenant:', 'shelfgate:', 'lock:'].flatMap((start) =>
    commandsOn(`${prefix}${start}doctor`),
  );
  const denied = await Promise.all(
    attempts.map(([name = '', ...values]) =>
      commands.call(name, values).then(
        () => [],
        (error: Error) => (/^(NOPERM|ERR unknown command)/.test(error.message) ? [name] : []),
      ),
    ),
  );
  return [...new Set(denied.flat())];
}
