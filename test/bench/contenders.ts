import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawnCommand } from '../support/processes.ts';
import { freePort, until } from '../support/servers.ts';
import { printProfile } from './profile.ts';
import { secret } from './requests.ts';

/** A packaged peer's cache comes from a library. A brief one is far from the lead, and gets one round. */
export const contenders = {
  shelfgate: { title: 'Shelfgate' },
  'mercurius-cache': { title: 'Mercurius, mercurius-cache', isPackaged: true },
  bentocache: { title: 'Mercurius, bentocache', isPackaged: true },
  lru: { title: 'Mercurius, hand-written LRU' },
  'yoga-keyv': { title: 'Yoga, DataLoader, Keyv', isPackaged: true, isBrief: true },
  'yoga-response-cache': { title: 'Yoga, response cache', isPackaged: true, isBrief: true },
  apollo: { title: 'Apollo Server, LRU', isPackaged: true, isBrief: true },
  ceiling: { title: 'node:http, fixed bytes' },
};

const root = join(import.meta.dirname, '../..');
const peers = join(import.meta.dirname, 'peers');

function installPeers() {
  const installed = join(peers, 'node_modules/.package-lock.json');
  if (
    existsSync(installed) &&
    statSync(installed).mtimeMs >= statSync(join(peers, 'package-lock.json')).mtimeMs
  ) {
    return;
  }
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit'], { cwd: peers, stdio: ['ignore', 2, 2] });
}

function programOf(name: string, { source, profile }, label: string) {
  if (name !== 'shelfgate') {
    installPeers();
    return [join(peers, `servers/${name}.js`)];
  }
  const profiling = ['--cpu-prof', `--cpu-prof-dir=${profile}`, `--cpu-prof-name=${label}.cpuprofile`];
  return [...(profile ? profiling : []), join(root, source ? 'src/cli/bin.ts' : 'dist/cli/bin.js'), 'serve'];
}

/** Starts a server on the core that is kept for servers. `label` names its CPU profile. */
export async function startContender(name: string, { options, serverCore, label, env }) {
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const { child, streams, finished } = spawnCommand(programOf(name, options, label), {
    command: ['taskset', '-c', serverCore, process.execPath],
    env: { NODE_ENV: 'production', PORT: port, ADMIN_PORT: await freePort(), JWT_SECRET: secret, ...env },
  });
  await until(
    `${name} to listen`,
    async () => child.exitCode !== null || (await fetch(`${origin}/ready`)).text().then(() => true),
  );
  if (child.exitCode !== null) throw new Error(`${name} did not start: ${streams.stderr}`);

  const proc = (file: string) => readFileSync(`/proc/${child.pid}/${file}`, 'utf8');
  const megabytes = (field: string) => Number(proc('status').split(`${field}:`)[1].split('kB')[0]) / 1024;
  /** User and system time of all its threads. Linux counts it in hundredths of a second. */
  function cpuSeconds() {
    const fields = proc('stat').split(') ')[1].split(' ');
    return (Number(fields[11]) + Number(fields[12])) / 100;
  }

  return {
    name,
    origin,
    cpuSeconds,
    residentMb: () => megabytes('VmRSS'),
    peakResidentMb: () => megabytes('VmHWM'),
    /** Waits for `quietMs` with next to no work, so that what it has left to do slows no other's round. */
    async settle(quietMs = 100) {
      await until(`${name} to fall idle`, async () => {
        const before = cpuSeconds();
        await sleep(quietMs);
        return cpuSeconds() - before < 0.015 + (options.profile ? quietMs / 10_000 : 0);
      });
    },
    async stop() {
      child.kill(name === 'shelfgate' ? 'SIGTERM' : 'SIGKILL');
      const { stderr } = await finished;
      if (options.verbose) console.error(stderr);
      if (name === 'shelfgate' && options.profile) printProfile(join(options.profile, `${label}.cpuprofile`));
    },
  };
}
