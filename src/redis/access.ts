import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { type ConnectionOptions, checkServerIdentity } from 'node:tls';

export interface RedisSettings {
  readonly redisUrl?: string | undefined;
  readonly redisMode: 'standalone' | 'sentinel' | 'cluster';
  readonly redisNodes: readonly string[];
  readonly redisSentinelName: string;
  readonly redisSentinelPassword?: string | undefined;
  readonly redisCaFile?: string | undefined;
  readonly redisTlsVerify: boolean;
  readonly redisPrefix: string;
  readonly redisTimeoutMs: number;
}

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** All that a client needs to reach one server. */
export interface Endpoint extends Address {
  readonly username?: string | undefined;
  readonly password?: string | undefined;
  readonly db?: number;
  readonly tls: ConnectionOptions | undefined;
}

export function nameOf({ host, port }: Address): string {
  return `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}

function addressOf(url: URL, defaultPort: number): Address {
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || defaultPort) };
}

function credential(encoded: string): string | undefined {
  try {
    return decodeURIComponent(encoded) || undefined;
  } catch {
    throw new Error('REDIS_URL has a "%" in its user name or password that must be written as %25.');
  }
}

function readAuthority(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new Error(`REDIS_CA_FILE cannot be read: ${(error as Error).message}.`);
  }
}

/** The addresses and credentials that the settings give. Throws one sentence about a bad setting. */
export class Access {
  /** The server itself, or the Sentinels or Cluster nodes to ask first. */
  readonly seeds: readonly [Address, ...Address[]];
  readonly #login: Pick<Endpoint, 'username' | 'password' | 'db'>;
  readonly #sentinelPassword: string | undefined;
  readonly #isSecure: boolean;
  readonly #verifies: boolean;
  readonly #authority: Buffer | undefined;

  constructor(settings: RedisSettings) {
    const { redisUrl = '', redisMode, redisNodes, redisCaFile, redisSentinelPassword } = settings;
    const url = URL.parse(redisUrl);
    if (!url?.hostname) throw new Error('REDIS_URL must name a host.');
    const db = Number(url.pathname.slice(1));
    if (!Number.isInteger(db) || db < 0) throw new Error('The path of REDIS_URL must be a database number.');
    if (db > 0 && redisMode === 'cluster') throw new Error('REDIS_URL must use database 0 on a Cluster.');
    if (redisNodes.length > 0 && redisMode === 'standalone') {
      throw new Error('REDIS_NODES needs REDIS_MODE to be sentinel or cluster.');
    }
    this.#isSecure = url.protocol === 'rediss:';
    this.#verifies = settings.redisTlsVerify;
    if (redisCaFile && !this.#isSecure) {
      throw new Error('REDIS_CA_FILE needs a REDIS_URL that starts with rediss://.');
    }

    const defaultPort = redisMode === 'sentinel' ? 26_379 : 6379;
    const others = redisNodes.map((node) => {
      const parsed = /[/@]/.test(node) ? null : URL.parse(`redis://${node}`);
      if (!parsed?.hostname) throw new Error('REDIS_NODES must be a list of host:port, with commas between.');
      return addressOf(parsed, defaultPort);
    });
    this.seeds = [addressOf(url, defaultPort), ...others];
    this.#login = { username: credential(url.username), password: credential(url.password), db };
    this.#sentinelPassword = redisSentinelPassword;
    this.#authority = redisCaFile ? readAuthority(redisCaFile) : undefined;
  }

  server(address: Address): Endpoint {
    return { ...address, ...this.#login, tls: this.#tls(address) };
  }

  sentinel(address: Address): Endpoint {
    return { ...address, password: this.#sentinelPassword, tls: this.#tls(address) };
  }

  /** Nodes often announce bare addresses, so a certificate for the host in the URL serves for them too. */
  #tls({ host }: Address): ConnectionOptions | undefined {
    if (!this.#isSecure) return undefined;
    return {
      ca: this.#authority,
      ...(!this.#verifies && { rejectUnauthorized: false }),
      servername: isIP(host) ? undefined : host,
      checkServerIdentity: (_, certificate) =>
        checkServerIdentity(host, certificate) && checkServerIdentity(this.seeds[0].host, certificate),
    };
  }
}
