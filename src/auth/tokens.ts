import { randomBytes } from 'node:crypto';
import { decodeJwt, SignJWT } from 'jose';
import { quoted, Refusal } from '../domain/errors.ts';
import { assertTenantId } from '../domain/keys.ts';

export const readScope = 'catalog:read';
export const writeScope = 'catalog:write';

export interface TokenRequest {
  readonly tenant: string;
  /** Separated by spaces. */
  readonly scope: string;
  readonly expiresInSeconds: number;
  readonly subject?: string | undefined;
  /** The private price lists that it may read. */
  readonly lists?: readonly string[] | undefined;
}

const ownClaims = ['tenant', 'scope', 'exp', 'iat', 'jti', 'sub', 'lists'];

/** Whether it has just the claims that `mintToken` writes, which a provider's names for them do not apply to. */
export function isOwnToken(claims: object): boolean {
  return (
    'tenant' in claims && 'scope' in claims && Object.keys(claims).every((name) => ownClaims.includes(name))
  );
}

/** In milliseconds since 1970. It does not verify the token. */
export function expiryOf(token: string): number {
  try {
    const { exp } = decodeJwt(token);
    if (typeof exp === 'number') return 1000 * exp;
  } catch {
    // The message below says it without quoting what may be a secret.
  }
  throw new Refusal('BAD_USER_INPUT', 'That is not a whole JWT with an "exp" claim, so nothing was revoked.');
}

export async function mintToken(
  secret: string,
  { tenant, scope, expiresInSeconds, subject, lists }: TokenRequest,
): Promise<string> {
  assertTenantId(tenant);
  const scopes = scope.trim().split(/\s+/);
  const unknown = scopes.find((name) => name !== readScope && name !== writeScope);
  if (unknown !== undefined) {
    throw new Refusal(
      'BAD_USER_INPUT',
      `${quoted(unknown)} is not a scope: use ${readScope}, ${writeScope} or both, separated by a space.`,
    );
  }
  return new SignJWT({ tenant, scope: scopes.join(' '), sub: subject, lists })
    .setIssuedAt(Date.now() / 1000)
    .setJti(randomBytes(12).toString('base64url'))
    .setProtectedHeader({ alg: 'HS256' })
    .setExpirationTime(Math.floor(Date.now() / 1000) + expiresInSeconds)
    .sign(Buffer.from(secret));
}
