import { z } from 'zod';

const text = z.string('must be text').min(1, 'must not be empty');

function number(min: number, max: number) {
  const error = `must be a number from ${min} to ${max}`;
  return z.coerce.number<number>({ error }).min(min, error).max(max, error);
}

function whole(min: number, max: number) {
  return number(min, max).int('must be a whole number');
}

function url(schemes: string[]) {
  const error = `must be a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(' or ')}`;
  return z.string(error).regex(new RegExp(`^(${schemes.join('|')})://`), error);
}

const list = z
  .union([z.array(text), text.transform((value) => value.split(',').map((item) => item.trim()))])
  .default([]);
const secret = z.string().refine((value) => Buffer.byteLength(value) >= 32, 'must be 32 bytes or more');
const flag = z.union([z.boolean(), z.stringbool()], 'must be true or false');
const lifetime = number(0.001, 86_400);

/** Each setting is also an environment variable: `databaseUrl` is `DATABASE_URL`. */
const shape = z.strictObject({
  databaseUrl: url(['postgres', 'postgresql']).optional(),
  databasePoolSize: whole(2, 500).default(10),

  redisUrl: url(['redis', 'rediss']).refine(URL.canParse, 'is not a valid URL').optional(),
  redisMode: z
    .enum(['standalone', 'sentinel', 'cluster'], 'must be standalone, sentinel or cluster')
    .default('standalone'),
  /** More Sentinels or Cluster nodes to start from, as host:port. */
  redisNodes: list,
  redisSentinelName: text.default('mymaster'),
  redisSentinelPassword: text.optional(),
  redisCaFile: text.optional(),
  redisTlsVerify: flag.default(true),
  redisPrefix: z
    .string()
    .regex(/^[^{}]*$/, 'must not contain braces')
    .default(''),
  redisTimeoutMs: whole(5, 10_000).default(200),

  jwtSecret: secret.optional(),
  jwtPreviousSecret: secret.optional(),
  jwksUrl: url(['https', 'http']).refine(URL.canParse, 'is not a valid URL').optional(),
  jwtIssuer: text.optional(),
  jwtAudience: text.optional(),
  jwtTenantClaim: text.default('tenant'),
  jwtScopeClaim: text.default('scope'),
  jwtScopePrefix: z.string().default(''),

  port: whole(0, 65_535).default(4000),
  host: text.default('127.0.0.1'),
  adminPort: whole(0, 65_535).optional(),
  adminHost: text.default('127.0.0.1'),
  workers: whole(1, 256).default(1),
  logLevel: z
    .enum(['silent', 'error', 'warn', 'info'], 'must be silent, error, warn or info')
    .default('info'),
  logRequests: flag.default(false),

  cacheMemoryMb: number(0.1, 65_536).optional(),
  productTtlSeconds: lifetime.default(300),
  listTtlSeconds: lifetime.default(120),
  negativeTtlSeconds: lifetime.default(30),
  viewsTtlSeconds: lifetime.default(5),
  staleIfErrorSeconds: number(0, 604_800).default(0),
  auditRate: number(0, 1).default(0.001),

  rateLimitClient: whole(0, 1e9).default(20_000),
  rateLimitTenant: whole(0, 1e9).default(100_000),
  trustedProxies: list,
  subscriptionsPerToken: whole(0, 1e6).default(10_000),
  subscriptionsPerInstance: whole(0, 1e6).default(20_000),
});

export type Settings = z.output<typeof shape>;
export type SettingsInput = z.input<typeof shape>;

function variableName(setting: string): string {
  return setting.replace(/[A-Z]/g, '_$&').toUpperCase();
}

/** Throws one sentence about the first bad setting. It never repeats a value, which may be a secret. */
export function parseSettings(input: unknown, nameOf = (setting: string) => setting): Settings {
  const { data, error } = shape.safeParse(input);
  if (error) {
    const [issue] = error.issues;
    const setting = issue?.path[0];
    throw new Error(setting ? `${nameOf(String(setting))} ${issue.message}.` : `${issue?.message}.`);
  }
  if (data.jwksUrl && !data.jwtIssuer)
    throw new Error(`${nameOf('jwksUrl')} needs ${nameOf('jwtIssuer')} too.`);
  if (data.jwtPreviousSecret && !data.jwtSecret) {
    throw new Error(`${nameOf('jwtPreviousSecret')} needs ${nameOf('jwtSecret')} too.`);
  }
  if (!data.jwksUrl && (data.jwtIssuer || data.jwtAudience)) {
    throw new Error(
      `${nameOf('jwtIssuer')} and ${nameOf('jwtAudience')} apply only with ${nameOf('jwksUrl')}.`,
    );
  }
  if (data.redisMode !== 'standalone' && !data.redisUrl) {
    throw new Error(`${nameOf('redisMode')} needs ${nameOf('redisUrl')} too.`);
  }
  return data;
}

/** An empty variable counts as unset. */
export function settingsFromEnvironment(environment: NodeJS.ProcessEnv): Settings {
  const entries = Object.keys(shape.shape).map((name) => [
    name,
    environment[variableName(name)] || undefined,
  ]);
  return parseSettings(Object.fromEntries(entries), variableName);
}
