import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type ConnectionOptions, getCACertificates } from 'node:tls';
import pg from 'pg';
import { quoted } from '../domain/errors.ts';

/** What a URL's TLS parameters mean to libpq, and so to psql. */
export interface TlsPlan {
  /** The URL without them. */
  readonly connectionString: string;
  /** The ways to connect, in order. False is no TLS. */
  readonly ways: readonly (ConnectionOptions | false)[];
  /** Set if the URL asks for TLS in words that leave the server's identity unproven. */
  readonly warning?: string | undefined;
}

const isTlsParameter = /^(ssl(mode|rootcert|cert|key|password)?|uselibpqcompat)=/;
const modes = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full', 'no-verify'];

/** pg's own `ssl` parameter. */
const modesOfFlag: Record<string, string> = {
  true: 'verify-full',
  1: 'verify-full',
  false: 'disable',
  0: 'disable',
};

function read(parameter: string, path: string | undefined): Buffer | undefined {
  try {
    return path ? readFileSync(path) : undefined;
  } catch (error) {
    throw new Error(`The ${parameter} of DATABASE_URL cannot be read: ${(error as Error).message}`);
  }
}

function authorities(root: string | undefined): ConnectionOptions['ca'] {
  if (root === 'system') return [...getCACertificates('system'), ...getCACertificates('default')];
  const usual = join(homedir(), '.postgresql', 'root.crt');
  return read('sslrootcert', root ?? (existsSync(usual) ? usual : undefined));
}

/**
 * It is stricter than libpq in two ways: a URL that names a certificate never falls back to no TLS, and a
 * `verify-` mode with no authority checks everything against Node's, where libpq would refuse to connect.
 */
export function planTls(url: string, environment = process.env): TlsPlan {
  const [address, search = ''] = url.split(/\?(.*)/s);
  const others = search.split('&').filter((pair) => pair && !isTlsParameter.test(pair));
  const connectionString = [address, others.join('&')].filter(Boolean).join('?');
  const parameters = new URLSearchParams(search);
  const given = (name: string) => parameters.get(name) || environment[`PG${name.toUpperCase()}`] || undefined;

  const flag = parameters.get('ssl') || undefined;
  const root = given('sslrootcert');
  const named = parameters.get('sslmode') || (flag && (modesOfFlag[flag] ?? flag)) || given('sslmode');
  const mode =
    named ?? (root === 'system' || given('sslnegotiation') === 'direct' ? 'verify-full' : 'prefer');
  if (!modes.includes(mode)) throw new Error(`DATABASE_URL has the unknown sslmode ${quoted(mode)}`);
  const isSocket = new pg.Client({ connectionString, ssl: true }).host.startsWith('/');
  if (mode === 'disable' || isSocket) return { connectionString, ways: [false] };

  const [ca, cert, key] = [
    authorities(root),
    read('sslcert', given('sslcert')),
    read('sslkey', given('sslkey')),
  ];
  const strict = { ca, cert, key, passphrase: parameters.get('sslpassword') ?? undefined };
  if (mode === 'verify-full' || root === 'system' || (mode === 'verify-ca' && !ca)) {
    return { connectionString, ways: [strict] };
  }
  const checksAuthority = ca !== undefined && mode !== 'no-verify';
  const lax = { ...strict, rejectUnauthorized: checksAuthority, checkServerIdentity: () => undefined };
  const isOptional = (mode === 'prefer' || mode === 'allow') && !root && !cert;
  const isMeant = mode === 'no-verify' || parameters.has('uselibpqcompat') || (isOptional && !named);
  const unchecked = checksAuthority ? "the name in the server's certificate" : "the server's certificate";
  return {
    connectionString,
    ways: isOptional ? [lax, false] : [lax],
    warning: isMeant
      ? undefined
      : `With sslmode=${mode}, ${unchecked} is not checked: use sslmode=verify-full.`,
  };
}

const offersNoTls = (error: unknown) => /does not support SSL/.test(String(error));

/** Whether the server turned down this way of connecting: by pg_hba.conf, as a pooler does, or in the handshake. */
function wantsOtherWay(error: unknown): boolean {
  return offersNoTls(error) || /^(28000|08P01|ERR_SSL_)/.test((error as NodeJS.ErrnoException).code ?? '');
}

/** Connects in the way that worked last, and else in the plan's other way. */
export class Dialer {
  readonly #ways: TlsPlan['ways'];
  #way: ConnectionOptions | false;

  constructor({ ways }: TlsPlan) {
    this.#ways = ways;
    this.#way = ways[0] ?? false;
  }

  async dial<Connected>(connect: (ssl: ConnectionOptions | false) => Promise<Connected>): Promise<Connected> {
    const first = this.#way;
    try {
      return await connect(first);
    } catch (error) {
      const other = this.#ways.find((way) => way !== first);
      if (other === undefined || !wantsOtherWay(error)) throw error;
      const connected = await connect(other).catch((otherError: unknown) => {
        throw offersNoTls(error) ? otherError : error;
      });
      this.#way = other;
      return connected;
    }
  }
}
