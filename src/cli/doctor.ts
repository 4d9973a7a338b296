import type { Command } from 'commander';
import { withoutCredentials } from '../app/credentials.ts';
import type { Finding } from './doctor-finding.ts';

const indent = ' '.repeat(11);

function describe({ level, text, fix }: Finding): string {
  const line = `  ${level.padEnd(9)}${text}`;
  return fix ? `${line}\n${indent}Fix: ${fix.replaceAll('\n', `\n${indent}`)}` : line;
}

async function doctor(): Promise<void> {
  const { settingsFromEnvironment } = await import('../app/settings.ts');
  const settings = settingsFromEnvironment(process.env);
  const checks = {
    Postgres: (await import('./doctor-postgres.ts')).checkPostgres,
    Redis: (await import('./doctor-redis.ts')).checkRedis,
    Tokens: (await import('./doctor-tokens.ts')).checkTokens,
  };
  const all: Finding[] = [];
  // One at a time, so that none spoils another's timing.
  for (const [subject, check] of Object.entries(checks)) {
    const findings = await check(settings);
    console.log(withoutCredentials([subject, ...findings.map(describe)].join('\n')));
    all.push(...findings);
  }
  const tally = (['problem', 'warning'] as const).map((level) => {
    const { length } = all.filter((finding) => finding.level === level);
    return `${length} ${level}${length === 1 ? '' : 's'}`;
  });
  console.log(`\n${tally.join(', ')}.`);
  if (all.some(({ level }) => level === 'problem')) process.exitCode = 1;
}

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check Postgres, Redis and the settings, and give the fix for each finding')
    .action(doctor);
}
