import { expect, test } from 'vitest';
import { AnswerKey, StoredAnswers } from '../../src/fast-lane/stored-answers.ts';
import { KnownChanges } from '../../src/freshness/known-changes.ts';

test('[tenants-apart] a question with the same checksum never gets the answer to another', () => {
  const known = new KnownChanges();
  const stored = new StoredAnswers(known, 100_000);
  const asked = new AnswerKey('acme', 'text', '');
  for (const _ of [1, 2]) stored.offer(asked, { body: '1' }, { scopes: [], refreshAt: 1 }, known.revision);
  const colliding = [
    new AnswerKey('other', 'text', ''),
    new AnswerKey('acme', 'more', ''),
    new AnswerKey('acme', 'text', 'catalog:write'),
    new AnswerKey('acme', Buffer.from('text'), ''),
  ].map((question) => Object.assign(question, { checksum: asked.checksum }));
  expect([asked, ...colliding].map((question) => stored.find(question, 0)?.answer.body)).toEqual([
    '1',
    undefined,
    undefined,
    undefined,
    undefined,
  ]);
});
