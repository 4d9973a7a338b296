import { once } from 'node:events';
import { createServer } from 'node:http';
import { assemble } from '../../src/app/assemble.ts';
import { parseSettings } from '../../src/app/settings.ts';
import { mintToken } from '../../src/auth/tokens.ts';

export const secret = 'a secret that only these tests ever use';
export const readOnly = 'catalog:read';

export function tokenFor(tenant, scope = 'catalog:read catalog:write', expiresInSeconds = 3600) {
  return mintToken(secret, { tenant, scope, expiresInSeconds });
}

/** A function that sends one operation. `init` takes `method`, `headers`, and parameters such as `extensions`. */
export function client(url, token) {
  return async (query, variables = undefined, { method = 'POST', headers = {}, ...more } = {}) => {
    const params = { query, variables, ...more };
    const search = Object.entries(params)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]);
    const isGet = method === 'GET';
    const response = await fetch(isGet ? `${url}?${new URLSearchParams(search)}` : url, {
      method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(!isGet && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: isGet ? undefined : JSON.stringify(params),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, text, ...(text && JSON.parse(text)) };
  };
}

/** A gateway in this process. The audit is off unless asked for, so that calls can be counted. */
export async function startGateway(settings, { clock = undefined, embedded = false } = {}) {
  const logged = [];
  const logAt = (level) => (fields, message) => logged.push({ level, message, ...fields });
  const log = { info: logAt('info'), warn: logAt('warn'), error: logAt('error') };
  const assembly = assemble(parseSettings({ jwtSecret: secret, auditRate: 0, ...settings }), {
    target: { url: settings.databaseUrl, embedded },
    log,
    clock,
  });
  const server = createServer(assembly.handler).listen({ port: 0, host: '127.0.0.1', backlog: 4096 });
  await Promise.all([once(server, 'listening'), assembly.parts.redis?.ready()]);
  return {
    url: `http://127.0.0.1:${server.address().port}/graphql`,
    parts: assembly.parts,
    drain: assembly.drain,
    logged,
    async close() {
      server.close();
      await assembly.close();
      server.closeAllConnections();
    },
  };
}
