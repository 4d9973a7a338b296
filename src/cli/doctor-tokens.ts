import { createRemoteJWKSet } from 'jose';
import type { Settings } from '../app/settings.ts';
import { type Finding, ok, problem, warning } from './doctor-finding.ts';

async function checkKeySet(url: string): Promise<Finding> {
  const keySet = createRemoteJWKSet(new URL(url));
  const fix = "Set JWKS_URL to the issuer's key set, and check that this machine can reach it.";
  try {
    await keySet.reload();
  } catch (error) {
    const { message, cause } = error as Error;
    return problem(`JWKS_URL gave no key set: ${cause instanceof Error ? cause.message : message}`, fix);
  }
  return keySet.jwks()?.keys.length ? ok('JWKS_URL gives keys.') : problem('JWKS_URL gives no keys.', fix);
}

export async function checkTokens({ jwksUrl, jwtSecret, databaseUrl }: Settings): Promise<Finding[]> {
  if (jwksUrl) return [await checkKeySet(jwksUrl)];
  if (jwtSecret) return [ok('JWT_SECRET is set.')];
  if (!databaseUrl) return [ok('The embedded default generates its own secret.')];
  return [
    warning(
      'Tokens cannot be checked, so `shelfgate serve` would refuse to start.',
      'Set JWT_SECRET, or JWKS_URL with JWT_ISSUER and JWT_AUDIENCE.',
    ),
  ];
}
