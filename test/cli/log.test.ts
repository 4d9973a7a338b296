import { expect, test } from 'vitest';
import { createLog } from '../../src/app/log.ts';
import { tokenFor } from '../support/gateway.ts';

test('a logged error keeps its message, code and cause, and no password or token', async () => {
  const token = await tokenFor('acme');
  const cause = Object.assign(new Error('Cannot reach rediss://default:hun/ter@2@cache.test:6379'), {
    code: 'ECONNREFUSED',
    input: 'postgres://me:hunter2@db.test/shop',
    command: { name: 'auth', args: ['hunter2'] },
  });
  const lines = [];
  const log = createLog('info', { write: (line) => lines.push(line) });
  log.warn({ err: new Error(`Bearer ${token} at db.test?password=hunter2&x=1`, { cause }) }, 'It failed');

  expect(JSON.parse(lines[0])).toMatchObject({
    level: 'warn',
    msg: 'It failed',
    err: {
      message: 'Bearer *** at db.test?password=***&x=1',
      cause: { code: 'ECONNREFUSED', message: 'Cannot reach rediss://***@cache.test:6379' },
    },
  });
  expect(lines[0]).not.toMatch(/hunter2|hun\/ter|eyJ/);
});
