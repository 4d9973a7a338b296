import { SignJWT } from 'jose';
import { quoted, Refusal } from '../domain/errors.ts';
import { assertTenantId } from '../domain/keys.ts';

export const readScope = 'catalog:read';
export const writeScope = 'catalog:write';

export interface TokenRequest {
  readonly tenant: string;
  /** Separated by spaces. */
  readonly scope: string;
  readonly expiresInSeconds: number;
}

export async function mintToken(
  secret: string,
  { tenant, scope, expiresInSeconds }: TokenRequest,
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
  return new SignJWT({ tenant, scope: scopes.join(' ') })
    .setProtectedHeader({ alg: 'HS256' })
    .setExpirationTime(Math.floor(Date.now() / 1000) + expiresInSeconds)
    .sign(Buffer.from(secret));
}
