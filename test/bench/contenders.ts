import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawnCommand } from '../support/processes.ts';
import { freePort, until } from '../support/servers.ts';
import { printProfile } from './profile.ts';
import { secret } from './requests.ts';

/** A packaged peer's cache comes from a library. */
export const contenders = {
  shelfgate: { title: 'Shelfgate' },
  baseline: { title: 'Shelfgate, the baseline' },
  'mercurius-cache': { title: 'Mercurius, mercurius-cache', isPackaged: true },
  bentocache: { title: 'Mercurius, bentocache', isPackaged: true },
  'mercurius-keyv': { title: 'Mercurius, DataLoader, Keyv', isPackaged: true },
  lru: { title: 'Mercurius, hand-written LRU' },
  'yoga-keyv': { title: 'Yoga, DataLoader, Keyv', isPackaged: true },
  'yoga-response-cache': { title: 'Yoga, response cache', isPackaged: true },
  apollo: { title: 'Apollo Server, LRU', isPackaged: true },
  ceiling: { title: 'node:http, fixed bytes' },
};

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

function programOf(name: string, { profile }, builds, label: string) {
  if (name === 'baseline') return [builds.baseline.bin, 'serve'];
  if (name !== 'shelfgate') {
    installPeers();
    return [join(peers, `servers/${name}.js`)];
  }
  const profiling = ['--cpu-prof', `--cpu-prof-dir=${profile}`, `--cpu-prof-name=${label}.cpuprofile`];
  return [...(profile ? profiling : []), builds.shelfgate.bin, 'serve'];
}

/** Starts a server on the core that is kept for servers. `label` names its CPU profile. */
export async function startContender(name: string, { options, builds, serverCore, label, env }) {
  const [port, adminPort] = [await freePort(), await freePort()];
  const origin = `http://127.0.0.1:${port}`;
  const { child, streams, finished } = spawnCommand(programOf(name, options, builds, label), {
    command: ['taskset', '-c', serverCore, process.execPath],
    env: { NODE_ENV: 'production', PORT: port, ADMIN_PORT: adminPort, JWT_SECRET: secret, ...env },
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
    /** The sum of Shelfgate's series of that name whose labels have this text. */
    async metric(series: string, label = '') {
      const lines = (await (await fetch(`http://127.0.0.1:${adminPort}/metrics`)).text()).split('\n');
      const found = lines.filter((line) => line.startsWith(`shelfgate_${series}`) && line.includes(label));
      if (found.length === 0) throw new Error(`There is no metric ${series} with ${label}.`);
      return found.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
    },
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
