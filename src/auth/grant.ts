import { hash } from 'node:crypto';
import type { JWTPayload } from 'jose';
import { quoted, Refusal } from '../domain/errors.ts';
import { isStorable, isTenantId } from '../domain/keys.ts';
import type { Revocations } from '../domain/revocations.ts';
import { readScope, writeScope } from './tokens.ts';

/** What a verified token allows. */
export interface Grant {
  readonly tenantId: string;
  readonly canRead: boolean;
  readonly canWrite: boolean;
  /** Who holds it. Postgres can store it as it is. */
  readonly subject: string | undefined;
  /** The private price lists that it may read. */
  readonly lists: readonly string[];
  /** Equal for a tenant's tokens that may see the same, which therefore share answers. */
  readonly rights: string;
  /** Wall-clock milliseconds. */
  readonly expiresAt: number;
  /** The same, or minus infinity if the token does not say. */
  readonly issuedAt: number;
  /** Tells the token from others, however it is spelled. */
  readonly identity: string;
}

/** Where an issuer puts the tenant and the scopes. */
export interface ClaimNames {
  readonly tenant: string;
  readonly scope: string;
  /** What it puts in front of each scope. */
  readonly scopePrefix: string;
}

export const ownClaimNames: ClaimNames = { tenant: 'tenant', scope: 'scope', scopePrefix: '' };

export const unauthenticated = (message: string) => new Refusal('UNAUTHENTICATED', message);

const badClaim = (name: string, problem: string) =>
  unauthenticated(`The token's ${quoted(name)} claim ${problem}.`);

/** A name is first taken whole, since a namespaced one has dots too, and then as a path into objects. */
function claimAt(claims: JWTPayload, name: string): unknown {
  if (Object.hasOwn(claims, name)) return claims[name];
  return name
    .split('.')
    .reduce<unknown>((parent, step) => new Map(Object.entries(parent ?? {})).get(step), claims);
}

function wordsOf(claim: unknown, name: string): string[] {
  if (typeof claim === 'string') return claim.split(' ');
  if (Array.isArray(claim) && claim.every((word) => typeof word === 'string')) return claim;
  throw badClaim(name, claim === undefined ? 'is missing' : 'is not a string or an array of strings');
}

/** A hash of the claims as they were signed. One token can have many signatures, so that part is left out. */
export function identityOf(token: string): string {
  return hash('sha256', token.split('.')[1] ?? '', 'base64url');
}

/** The answer is as fresh as the poll that brought the revocations. */
export function assertNotRevoked(grant: Grant, { tokens, tenants }: Revocations): void {
  if (tokens.has(grant.identity)) throw unauthenticated('The token has been revoked.');
  const removedAt = tenants.get(grant.tenantId);
  if (removedAt !== undefined && grant.issuedAt <= removedAt) {
    throw unauthenticated(
      `The tenant ${grant.tenantId} was removed, and the token's "iat" is not after that.`,
    );
  }
}

export function grantOf(claims: JWTPayload, names: ClaimNames, identity: string): Grant {
  const tenant = claimAt(claims, names.tenant);
  // A larger number has been rounded by now, perhaps to another tenant's.
  const tenantId = Number.isSafeInteger(tenant) ? String(tenant) : tenant;
  if (typeof tenantId !== 'string' || !isTenantId(tenantId)) {
    throw badClaim(names.tenant, tenant === undefined ? 'is missing' : 'is not a tenant id');
  }
  const scopes = wordsOf(claimAt(claims, names.scope), names.scope);
  const [read, write] = [names.scopePrefix + readScope, names.scopePrefix + writeScope];
  const [canRead, canWrite] = [scopes.includes(read), scopes.includes(write)];
  if (!canRead && !canWrite) {
    throw new Refusal('FORBIDDEN', `The token has neither the scope ${read} nor ${write}.`);
  }
  const subject = claims.sub == null ? undefined : String(claims.sub);
  if (subject && !isStorable(subject)) throw badClaim('sub', 'holds a NUL or a lone surrogate');
  const lists = wordsOf(claims.lists ?? [], 'lists');
  const [expiresAt, issuedAt] = [1000 * (claims.exp ?? 0), 1000 * (claims.iat ?? -Infinity)];
  const rights = canWrite ? writeScope : JSON.stringify(lists.toSorted());
  return { tenantId, canRead, canWrite, subject, lists, rights, expiresAt, issuedAt, identity };
}
