import { createVerifier } from 'fast-jwt';
import { openDatabase } from './database.js';

export const database = openDatabase(process.env.DATABASE_URL, process.env.HAS_VARIANTS === 'true');
export const address = { port: Number(process.env.PORT), host: '127.0.0.1' };

// By default the cache hashes each token, which fast-jwt's manual puts at ten times the cost.
const verify = createVerifier({
  key: process.env.JWT_SECRET,
  algorithms: ['HS256'],
  requiredClaims: ['tenant', 'scope', 'exp'],
  cache: 20_000,
  cacheKeyBuilder: (token) => token,
});

/** Throws unless the Authorization header holds a valid token that may read. */
export function contextOf(header = '') {
  const { tenant, scope } = verify(header.slice('Bearer '.length));
  if (!scope.includes('catalog:read')) throw new Error('The token may not read.');
  return { tenant, canWrite: scope.includes('catalog:write'), loader: undefined };
}
