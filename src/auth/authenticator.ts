import { createSecretKey, type KeyObject } from 'node:crypto';
import {
  createRemoteJWKSet,
  decodeProtectedHeader,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  jwtVerify,
} from 'jose';
import { LRUCache } from 'lru-cache';
import { Refusal, unavailable } from '../domain/errors.ts';
import { isTenantId } from '../domain/keys.ts';
import { readScope, writeScope } from './tokens.ts';

/** What a verified token allows. */
export interface Grant {
  readonly tenantId: string;
  readonly canRead: boolean;
  readonly canWrite: boolean;
  /** Wall-clock milliseconds. */
  readonly expiresAt: number;
  /** The token's signed claims, which tell it from others however the header is spelled. */
  readonly identity: string;
}

export interface AuthSettings {
  readonly jwtSecret?: string | undefined;
  readonly jwksUrl?: string | undefined;
  readonly jwtIssuer?: string | undefined;
  readonly jwtAudience?: string | undefined;
}

/** A token is verified again after this long, so that a key taken out of the JWKS stops working. */
const rememberMs = 600_000;
const requiredClaims = ['tenant', 'scope', 'exp'];

const unauthenticated = (message: string) => new Refusal('UNAUTHENTICATED', message);

export const tokenExpired = () => unauthenticated('The token has expired.');

/** Tells a key set that cannot be fetched, which is an outage, from a token that fits no key in it. */
function remoteKeySet(url: string): JWTVerifyGetKey {
  const keySet = createRemoteJWKSet(new URL(url));
  const tokenFaults = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
  return (header, token) =>
    keySet(header, token).catch((error: unknown) => {
      if (tokenFaults.some((fault) => error instanceof fault)) throw error;
      throw unavailable('The JWKS could not be fetched.', error);
    });
}

export class Authenticator {
  readonly #settings: AuthSettings;
  readonly #secret: KeyObject | undefined;
  readonly #keySet: JWTVerifyGetKey | undefined;
  readonly #verified = new LRUCache<string, { grant: Grant; until: number }>({
    maxSize: 5 * 1024 * 1024,
    sizeCalculation: (_, header) => 400 + header.length,
  });

  constructor(settings: AuthSettings) {
    this.#settings = settings;
    this.#secret = settings.jwtSecret ? createSecretKey(settings.jwtSecret, 'utf8') : undefined;
    this.#keySet = settings.jwksUrl ? remoteKeySet(settings.jwksUrl) : undefined;
  }

  /** The grant of an Authorization header that was verified lately and has not expired. */
  remembered(header: string, now: number): Grant | undefined {
    const entry = this.#verified.get(header);
    return entry && now < entry.until ? entry.grant : undefined;
  }

  async verify(header: string, now: number): Promise<Grant> {
    const [, token, identity] = /^Bearer +([\w-]+\.([\w-]+)\.[\w-]*)$/i.exec(header) ?? [];
    if (!token || !identity) throw unauthenticated('Send a token as "Authorization: Bearer <JWT>".');
    const { tenant, scope, exp = 0 } = await this.#claimsOf(token, new Date(now));
    if (typeof tenant !== 'string' || !isTenantId(tenant)) {
      throw unauthenticated('The token\'s "tenant" claim is not a tenant id.');
    }
    if (typeof scope !== 'string') throw unauthenticated('The token\'s "scope" claim is not a string.');
    const scopes = scope.split(' ');
    const canRead = scopes.includes(readScope);
    const canWrite = scopes.includes(writeScope);
    if (!canRead && !canWrite) {
      throw new Refusal('FORBIDDEN', `The token has neither the scope ${readScope} nor ${writeScope}.`);
    }
    const grant = { tenantId: tenant, canRead, canWrite, expiresAt: exp * 1000, identity };
    this.#verified.set(header, { grant, until: Math.min(grant.expiresAt, now + rememberMs) });
    return grant;
  }

  async #claimsOf(token: string, currentDate: Date): Promise<JWTPayload> {
    const { jwtIssuer: issuer, jwtAudience: audience } = this.#settings;
    try {
      if (this.#secret && decodeProtectedHeader(token).alg === 'HS256') {
        return (await jwtVerify(token, this.#secret, { algorithms: ['HS256'], requiredClaims, currentDate }))
          .payload;
      }
      if (!this.#keySet) throw unauthenticated('The token is not signed with HS256.');
      return (await jwtVerify(token, this.#keySet, { issuer, audience, requiredClaims, currentDate }))
        .payload;
    } catch (error) {
      if (error instanceof Refusal) throw error;
      if (error instanceof errors.JWTExpired) throw tokenExpired();
      throw unauthenticated(
        `The token is not valid: ${error instanceof errors.JOSEError ? error.message : 'malformed'}.`,
      );
    }
  }
}
