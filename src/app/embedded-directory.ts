import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Settings } from './settings.ts';

export const demoTenant = 'demo';

/** The embedded default's directory, made on first use. Only its owner can enter it, and git ignores it. */
export function embeddedDirectory(): string {
  const directory = resolve('.shelfgate');
  try {
    if (mkdirSync(directory, { recursive: true, mode: 0o700 })) {
      writeFileSync(join(directory, '.gitignore'), '*\n');
    }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(`Cannot create ${directory} (${code}): run in another directory, or set DATABASE_URL.`);
  }
  return directory;
}

export function hasEmbeddedDatabase(): boolean {
  return existsSync(resolve('.shelfgate', 'postgres'));
}

function generatedSecret(): string {
  const file = join(embeddedDirectory(), 'secret');
  if (!existsSync(file)) {
    // A link appears whole or not at all and never replaces a file, so two first commands agree.
    const draft = `${file}.${process.pid}`;
    writeFileSync(draft, randomBytes(32).toString('hex'), { mode: 0o600, flush: true });
    try {
      linkSync(draft, file);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  const secret = readFileSync(file, 'utf8').trim();
  if (secret.length < 32) throw new Error(`${file} is shorter than 32 bytes: delete it to get a new secret.`);
  return secret;
}

/** The port that the demo's status page last had, or else 0, so that a page left open finds it again. */
export function lastAdminPort(): number {
  const file = join(embeddedDirectory(), 'admin-port');
  return (existsSync(file) && Number(readFileSync(file, 'utf8'))) || 0;
}

export function rememberAdminPort(origin: string): void {
  writeFileSync(join(embeddedDirectory(), 'admin-port'), new URL(origin).port);
}

/** Adds the generated secret when the database is embedded and no other way to check tokens is set. */
export function withEmbeddedSecret(settings: Settings): Settings {
  if (settings.databaseUrl || settings.jwtSecret || settings.jwksUrl) return settings;
  return { ...settings, jwtSecret: generatedSecret() };
}
