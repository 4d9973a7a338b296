import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { redisServerPath } from './binaries.ts';
import { Daemon } from './daemon.ts';
import { freePort } from './ports.ts';

/**
 * Redis with no automatic saving: a restart finds only what SAVE wrote. `args` are for redis-server, `config`
 * is lines for its file, and `client` is ioredis options for `command`, such as a password or TLS.
 */
export async function startRedis({ args = [], config = [], port = 0, client = {} } = {}) {
  port ||= await freePort();
  const daemon = new Daemon();
  const file = join(daemon.folder, 'redis.conf');
  writeFileSync(file, ['bind 127.0.0.1', `port ${port}`, 'save ""', ...config, ''].join('\n'));

  /** Runs on a connection of its own, which works across restarts. */
  async function command(name: string, ...values: (string | number | Buffer)[]) {
    const connection = new Redis(port, '127.0.0.1', { retryStrategy: null, protocol: 2, ...client });
    // A connection's error also fails the command that uses it.
    connection.on('error', () => {});
    try {
      await once(connection, 'ready');
      return await connection.call(name, ...values);
    } finally {
      connection.disconnect();
    }
  }

  async function restart() {
    await daemon.kill();
    const logged = daemon.log().length;
    await daemon.start(redisServerPath, [file, ...args.map(String)], () =>
      /Ready to accept connections|Sentinel ID is/.test(daemon.log().slice(logged)),
    );
  }

  await restart();
  return {
    url: `redis://127.0.0.1:${port}`,
    port,
    get pid() {
      return daemon.pid;
    },
    command,
    log: () => daemon.log(),
    /** Stops the process with its sockets open. */
    freeze: () => daemon.signal('SIGSTOP'),
    thaw: () => daemon.signal('SIGCONT'),
    kill: () => daemon.kill(),
    /** Kills it, if it is running, and starts it again on the same port and files. */
    restart,
    stop: () => daemon.stop(),
  };
}
