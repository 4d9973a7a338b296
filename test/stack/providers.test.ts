import { once } from 'node:events';
import { createServer } from 'node:http';
import { decodeJwt, exportJWK, generateKeyPair, SignJWT } from 'jose';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseSettings } from '../../src/app/settings.ts';
import { Authenticator } from '../../src/auth/authenticator.ts';
import { mintToken } from '../../src/auth/tokens.ts';
import { secret, tokenFor } from '../support/gateway.ts';
import { runCommand } from '../support/processes.ts';
import { createDatabase, hasServers } from '../support/servers.ts';
import { movableClock } from '../support/shop.ts';

const minutes = 60_000;
const now = Math.floor(Date.now() / 1000);
const usual = { tenant: 'acme', scope: 'catalog:read' };

/** A provider with a JWKS server, and an authenticator that trusts it. */
async function startProvider(settings = {}) {
  const provider = { keys: [], isUp: true, fetches: 0, logged: [], clock: movableClock() };
  const server = createServer((_, res) => {
    provider.fetches++;
    res.writeHead(provider.isUp ? 200 : 502).end(JSON.stringify({ keys: provider.keys }));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const note = (_, message) => provider.logged.push(message);
  const jwksUrl = `http://127.0.0.1:${server.address().port}/`;
  const authenticator = new Authenticator(
    parseSettings({ jwksUrl, jwtIssuer: 'us', ...settings }),
    provider.clock,
    { info: note, warn: note },
  );
  const check = (token) =>
    authenticator.verify(`Bearer ${token}`, provider.clock.wall()).then(
      ({ tenantId, canRead, canWrite }) => `${tenantId} ${canRead ? 'r' : ''}${canWrite ? 'w' : ''}`,
      ({ code }) => code,
    );
  /** Publishes a new key, and gives a function that checks a token signed with it. */
  async function addKey(kid) {
    const { publicKey, privateKey } = await generateKeyPair('ES256');
    provider.keys.push({ ...(await exportJWK(publicKey)), kid });
    return async (claims = usual) =>
      check(
        await new SignJWT({ iss: 'us', exp: now + 86_400, ...claims })
          .setProtectedHeader({ alg: 'ES256', kid })
          .sign(privateKey),
      );
  }
  return Object.assign(provider, { addKey, check });
}

describe('identity providers', () => {
  const both = ['catalog:read', 'catalog:write'];
  const namespaced = 'https://example.com/tenant';

  test.each([
    [{ jwtScopeClaim: 'scp' }, { tenant: 'acme', scp: both.join(' ') }, 'acme rw'],
    [{ jwtScopeClaim: 'roles' }, { ...usual, roles: ['catalog:write'] }, 'acme w'],
    [{ jwtScopeClaim: 'roles' }, usual, 'UNAUTHENTICATED'],
    [{ jwtScopeClaim: 'realm_access.roles' }, { tenant: 'acme', realm_access: { roles: both } }, 'acme rw'],
    [{}, { ...usual, scope: both }, 'acme rw'],
    [{}, { ...usual, scope: [both] }, 'UNAUTHENTICATED'],
    [{ jwtScopePrefix: 'api/' }, { ...usual, scope: 'api/catalog:read catalog:write' }, 'acme r'],
    [{ jwtScopePrefix: 'api/' }, { ...usual, scope: 'other/catalog:read' }, 'FORBIDDEN'],
    [{ jwtTenantClaim: namespaced }, { ...usual, [namespaced]: 'shop' }, 'shop r'],
    [{ jwtTenantClaim: 'constructor.name' }, usual, 'UNAUTHENTICATED'],
    [{}, { ...usual, tenant: 42 }, '42 r'],
    [{}, { ...usual, tenant: 2 ** 53 }, 'UNAUTHENTICATED'],
    [{}, { ...usual, aud: 'another service' }, 'UNAUTHENTICATED'],
    [{ jwtAudience: 'shelf' }, { ...usual, aud: ['userinfo', 'shelf'] }, 'acme r'],
    [{}, { ...usual, nbf: now + 20 }, 'acme r'],
    [{}, { ...usual, nbf: now + 600 }, 'UNAUTHENTICATED'],
    [{}, { ...usual, exp: now }, 'UNAUTHENTICATED'],
    [{}, { ...usual, sub: 'a\0' }, 'UNAUTHENTICATED'],
  ])('under %j, the claims %j give %s', async (settings, claims, outcome) => {
    const ask = await (await startProvider(settings)).addKey('one');
    expect(await ask(claims)).toBe(outcome);
  });

  test("a provider's claim names apply under the secret too, but not to the command's own tokens", async () => {
    const { check } = await startProvider({
      jwtSecret: secret,
      jwtTenantClaim: 'org',
      jwtScopePrefix: 'api/',
    });
    const claims = { tenant: 'other', org: 'acme', scope: 'api/catalog:read', exp: now + 600 };
    const theirs = await new SignJWT(claims).setProtectedHeader({ alg: 'HS256' }).sign(Buffer.from(secret));
    expect([await check(theirs), await check(await tokenFor('acme'))]).toEqual(['acme r', 'acme rw']);
  });

  test('while the JWKS is down the last keys serve for six hours, with few fetches and one log line', async () => {
    const provider = await startProvider();
    const ask = await provider.addKey('one');
    expect(await ask()).toBe('acme r');
    provider.isUp = false;
    const askWithNewKey = await provider.addKey('two');
    provider.clock.advance(11 * minutes);
    for (let second = 0; second < 600; second += 5) {
      expect([await ask(), await askWithNewKey()]).toEqual(['acme r', 'UNAVAILABLE']);
      provider.clock.advance(5000);
    }
    expect(provider.fetches).toBeLessThan(20);
    provider.clock.advance(340 * minutes);
    expect(await ask()).toBe('UNAVAILABLE');

    provider.isUp = true;
    provider.clock.advance(minutes);
    expect([await ask(), await askWithNewKey()]).toEqual(['acme r', 'acme r']);
    expect(provider.logged).toEqual(['The JWKS cannot be fetched', 'The JWKS can be fetched again']);
  });

  test('a new key is found, also without a name, and a withdrawn one is dropped', async () => {
    const provider = await startProvider();
    const askWithOld = await provider.addKey('old');
    expect(await askWithOld()).toBe('acme r');
    const [askWithNew, askWithUnnamed] = [await provider.addKey('new'), await provider.addKey(undefined)];
    expect([await askWithNew(), provider.fetches]).toEqual(['UNAUTHENTICATED', 1]);
    provider.clock.advance(minutes);
    expect([await askWithNew(), await askWithUnnamed()]).toEqual(['acme r', 'acme r']);
    provider.keys.shift();
    provider.clock.advance(11 * minutes);
    expect(await askWithOld()).toBe('UNAUTHENTICATED');
  });
});

describe('own tokens', () => {
  test('the previous secret still verifies, and no other does', async () => {
    const [current, previous, other] = ['a', 'b', 'c'].map((letter) => letter.repeat(32));
    const { check } = await startProvider({ jwtSecret: current, jwtPreviousSecret: previous });
    const outcomes = [current, previous, other].map(async (key) =>
      check(await mintToken(key, { ...usual, expiresInSeconds: 60 })),
    );
    expect(await Promise.all(outcomes)).toEqual(['acme r', 'acme r', 'UNAUTHENTICATED']);
  });

  test('two that are minted at once differ', async () => {
    expect(new Set(await Promise.all([1, 2, 3].map(() => tokenFor('acme')))).size).toBe(3);
  });

  test.skipIf(!hasServers)(
    'the command sets a subject and lists, and warns of an unknown tenant',
    async () => {
      const database = await createDatabase();
      onTestFinished(database.drop);
      const env = { DATABASE_URL: database.url, JWT_SECRET: secret };
      expect((await runCommand(['tenant', 'add', 'acme', '--currency', 'XCG'], { env })).stdout).toContain(
        'XCG, with 2 decimals',
      );
      const [known, unknown] = await Promise.all(
        ['acme --subject Ada --list b2b --list staff', 'acne'].map((words) =>
          runCommand(['token', '--tenant', ...words.split(' ')], { env }),
        ),
      );
      const authenticator = new Authenticator(parseSettings({ jwtSecret: secret }));
      expect(await authenticator.verify(`Bearer ${known.stdout.trim()}`, Date.now())).toMatchObject({
        subject: 'Ada',
        lists: ['b2b', 'staff'],
      });
      expect(known.stderr).toBe('');
      expect(unknown).toMatchObject({ code: 0, stderr: expect.stringContaining('no tenant acne') });
      expect(decodeJwt(unknown.stdout.trim()).tenant).toBe('acne');
    },
  );
});
