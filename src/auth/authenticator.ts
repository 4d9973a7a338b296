import { createSecretKey, type KeyObject } from 'node:crypto';
import { decodeProtectedHeader, errors, type JWTPayload, type JWTVerifyOptions, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../domain/clock.ts';
import { Refusal } from '../domain/errors.ts';
import type { Log } from '../domain/log.ts';
import { type ClaimNames, type Grant, grantOf, identityOf, ownClaimNames, unauthenticated } from './grant.ts';
import { KeySet } from './key-set.ts';
import { isOwnToken } from './tokens.ts';

export type { Grant };

export interface AuthSettings {
  readonly jwtSecret?: string | undefined;
  readonly jwtPreviousSecret?: string | undefined;
  readonly jwksUrl?: string | undefined;
  readonly jwtIssuer?: string | undefined;
  readonly jwtAudience?: string | undefined;
  readonly jwtTenantClaim: string;
  readonly jwtScopeClaim: string;
  readonly jwtScopePrefix: string;
}

/** A token is verified again after this long, so that a key taken out of the JWKS stops working. */
const rememberMs = 600_000;

/** How far an issuer's clock may be ahead. It counts for `nbf` only: no token outlives its `exp`. */
const clockTolerance = 30;

export const tokenExpired = () => unauthenticated('The token has expired.');

/** The claims under the first key that made the signature. */
async function verifyWithAny(
  token: string,
  keys: Iterable<KeyObject> | AsyncIterable<Parameters<typeof jwtVerify>[1]>,
  options: JWTVerifyOptions,
): Promise<JWTPayload> {
  for await (const key of keys) {
    try {
      return (await jwtVerify(token, key, options)).payload;
    } catch (error) {
      if (!(error instanceof errors.JWSSignatureVerificationFailed)) throw error;
    }
  }
  throw new errors.JWSSignatureVerificationFailed();
}

export class Authenticator {
  readonly #settings: AuthSettings;
  readonly #names: ClaimNames;
  readonly #secrets: KeyObject[];
  readonly #keySet: KeySet | undefined;
  readonly #verified = new LRUCache<string, { grant: Grant; until: number }>({
    maxSize: 5 * 1024 * 1024,
    sizeCalculation: (_, header) => 400 + header.length,
  });

  constructor(settings: AuthSettings, clock: Clock, log: Log) {
    const { jwtSecret, jwtPreviousSecret, jwksUrl, jwtTenantClaim, jwtScopeClaim, jwtScopePrefix } = settings;
    this.#settings = settings;
    this.#names = { tenant: jwtTenantClaim, scope: jwtScopeClaim, scopePrefix: jwtScopePrefix };
    this.#secrets = [jwtSecret, jwtPreviousSecret].flatMap((text) =>
      text ? createSecretKey(text, 'utf8') : [],
    );
    this.#keySet = jwksUrl ? new KeySet(jwksUrl, clock, log) : undefined;
  }

  /** The grant of an Authorization header that was verified lately and has not expired. */
  remembered(header: string, now: number): Grant | undefined {
    const entry = this.#verified.get(header);
    return entry && now < entry.until ? entry.grant : undefined;
  }

  async verify(header: string, now: number): Promise<Grant> {
    const [, token] = /^Bearer +([\w-]+\.[\w-]+\.[\w-]*)$/i.exec(header) ?? [];
    if (!token) throw unauthenticated('Send a token as "Authorization: Bearer <JWT>".');
    const { claims, names } = await this.#read(token, new Date(now)).catch((error: unknown) => {
      if (error instanceof Refusal) throw error;
      if (error instanceof errors.JWTExpired) throw tokenExpired();
      throw unauthenticated(
        `The token is not valid: ${error instanceof errors.JOSEError ? error.message : 'malformed'}.`,
      );
    });
    if (1000 * (claims.exp ?? 0) <= now) throw tokenExpired();
    const grant = grantOf(claims, names, identityOf(token));
    this.#verified.set(header, { grant, until: Math.min(grant.expiresAt, now + rememberMs) });
    return grant;
  }

  async #read(token: string, currentDate: Date): Promise<{ claims: JWTPayload; names: ClaimNames }> {
    const options = { requiredClaims: ['exp'], currentDate, clockTolerance };
    if (this.#secrets.length > 0 && decodeProtectedHeader(token).alg === 'HS256') {
      const claims = await verifyWithAny(token, this.#secrets, { ...options, algorithms: ['HS256'] });
      return { claims, names: isOwnToken(claims) ? ownClaimNames : this.#names };
    }
    if (!this.#keySet) throw unauthenticated('The token is not signed with HS256.');
    const { jwtIssuer: issuer, jwtAudience: audience } = this.#settings;
    const expected = { ...options, issuer, audience };
    const claims = await jwtVerify(token, this.#keySet.keyFor, expected).then(
      ({ payload }) => payload,
      (error: unknown) => {
        // A token that names no key may fit several, as it does while the provider rotates them.
        if (error instanceof errors.JWKSMultipleMatchingKeys) return verifyWithAny(token, error, expected);
        throw error;
      },
    );
    if (audience === undefined && claims.aud !== undefined) {
      throw unauthenticated('The token names an audience, and JWT_AUDIENCE is not set.');
    }
    return { claims, names: this.#names };
  }
}
