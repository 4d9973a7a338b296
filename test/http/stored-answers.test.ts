import { expect, test } from 'vitest';
import { KnownChanges } from '../../src/freshness/known-changes.ts';
import { Question, StoredAnswers } from '../../src/fast-lane/stored-answers.ts';

test('[tenants-apart] a question with the same checksum never gets the answer to another', () => {
  const known = new KnownChanges();
  const stored = new StoredAnswers(known, 100_000);
  const asked = new Question('acme', 'text');
  for (const _ of [1, 2]) stored.offer(asked, { body: '1' }, { scopes: [], refreshAt: 1 }, known.revision);
  const colliding = [
    new Question('other', 'text'),
    new Question('acme', 'more'),
    new Question('acme', Buffer.from('text')),
  ].map((question) => Object.assign(question, { checksum: asked.checksum }));
  expect([asked, ...colliding].map((question) => stored.find(question, 0)?.answer.body)).toEqual([
    '1',
    undefined,
    undefined,
    undefined,
  ]);
});
