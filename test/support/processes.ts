import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

type Variables = Record<string, string | number | undefined>;

export interface ProcessOptions {
  env?: Variables;
  cwd?: string;
  /** The program and its first arguments. By default the checkout's source, on this process's Node. */
  command?: string[];
}

const sourceBin = fileURLToPath(new URL('../../src/cli/bin.ts', import.meta.url));
const fromSource = [process.execPath, sourceBin];

/** A `command` whose Node gives another version as its own. */
export function onNode(version: string, bin = sourceBin) {
  const pretend = `data:text/javascript,Object.defineProperty(process.versions,'node',{value:'${version}'})`;
  return [process.execPath, '--import', pretend, bin];
}

/** Starts `shelfgate`. It inherits no setting, so a developer's DATABASE_URL never reaches a test. */
export function spawnCommand(args: string[], { env = {}, cwd, command = fromSource }: ProcessOptions = {}) {
  const { PATH, HOME, TMPDIR } = process.env;
  const variables = Object.entries({ PATH, HOME, TMPDIR, ...env }).filter(([, value]) => value !== undefined);
  const [program = '', ...leading] = command;
  const child = spawn(program, [...leading, ...args], {
    cwd,
    env: Object.fromEntries(variables.map(([name, value]) => [name, String(value)])),
  });
  const killOnExit = () => child.kill('SIGKILL');
  process.once('exit', killOnExit);
  const streams = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      streams[name] += text;
    });
  }
  const finished = once(child, 'close').then(([code]) => {
    process.off('exit', killOnExit);
    return { code: code as number | null, ...streams };
  });
  return { child, streams, finished };
}

export function runCommand(args: string[], options?: ProcessOptions) {
  return spawnCommand(args, options).finished;
}

/** Runs `shelfgate serve`, on a free port unless `env` names one. Rejects with its output if it exits. */
export async function spawnGateway(env: Variables = {}, options: Omit<ProcessOptions, 'env'> = {}) {
  const { child, streams, finished } = spawnCommand(['serve'], { ...options, env: { PORT: 0, ...env } });
  const output = () => streams.stdout + streams.stderr;
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on('data', () => {
      const [address] = /http:\S+\/graphql/.exec(streams.stdout) ?? [];
      if (address) resolve(address);
    });
    finished.then(({ code }) => reject(new Error(`serve exited with ${code}: ${output()}`)), reject);
  });
  const end = (signal: NodeJS.Signals) => {
    child.kill(signal);
    return finished;
  };
  return {
    url,
    pid: child.pid as number,
    output,
    finished,
    stop: (signal: NodeJS.Signals = 'SIGTERM') => end(signal),
    kill: () => end('SIGKILL'),
  };
}
