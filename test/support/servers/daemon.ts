import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, closeSync, mkdtempSync, openSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from './until.ts';

/** Postgres and PgBouncer refuse to run as root. */
export function unprivilegedUser() {
  if (process.getuid?.() !== 0) return {};
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}

// Its input ends when this process does, even by SIGKILL. The last line read names a server still running.
const janitorScript = `
  while read -r line; do pid=$line; done
  if [ -n "$pid" ]; then kill -s "$2" "$pid"; kill -s CONT "$pid"; sleep 1; fi
  rm -rf "$1"`;

/** One server process at a time, in a temporary folder. `killSignal` must end it and its children at once. */
export class Daemon {
  readonly folder = mkdtempSync(join(tmpdir(), 'shelfgate-test-'));
  readonly #user;
  readonly #killSignal;
  readonly #janitor;
  #child;

  constructor({ user = {}, killSignal = 'SIGKILL' } = {}) {
    this.#user = user;
    this.#killSignal = killSignal;
    if (user.uid) chownSync(this.folder, user.uid, user.gid);
    this.#janitor = spawn('sh', ['-c', janitorScript, 'janitor', this.folder, killSignal.slice(3)], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.#janitor.unref();
  }

  get pid(): number {
    return this.#child?.pid;
  }

  log() {
    return readFileSync(join(this.folder, 'log'), { encoding: 'utf8', flag: 'a+' });
  }

  async start(program: string, args: string[], isReady: () => unknown) {
    const log = openSync(join(this.folder, 'log'), 'a');
    const child = spawn(program, args, { ...this.#user, cwd: this.folder, stdio: ['ignore', log, log] });
    closeSync(log);
    await once(child, 'spawn');
    child.unref();
    this.#child = child;
    this.#janitor.stdin.write(`${child.pid}\n`);
    child.once('exit', () => {
      this.#child = undefined;
      this.#janitor.stdin.write('\n');
    });
    await until(`${program} to start`, () => !this.#child || isReady());
    if (!this.#child) throw new Error(`${program} did not start:\n${this.log()}`);
  }

  signal(signal: NodeJS.Signals) {
    this.#child?.kill(signal);
  }

  /** Ends the process, even a frozen one, and keeps its files. */
  async kill(signal = this.#killSignal) {
    if (!this.#child) return;
    this.#child.ref();
    const exited = once(this.#child, 'exit');
    this.signal(signal);
    this.signal('SIGCONT');
    await exited;
  }

  async stop() {
    await this.kill();
    if (this.#janitor.stdin.writableEnded) return;
    this.#janitor.ref();
    this.#janitor.stdin.end();
    await once(this.#janitor, 'exit');
  }
}
