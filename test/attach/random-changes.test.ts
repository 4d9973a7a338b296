import { describe, expect, onTestFinished, test } from 'vitest';
import { seeded } from '../freshness/checker/random.ts';
import { connect, hasServers } from '../support/servers.ts';
import { oneLease } from '../support/shop.ts';
import { createSite } from './fixture.ts';
import { keys, kinds, layouts, slugs } from './layouts.ts';

/** `DDL_RUNS=20 npx vitest run test/attach/random-changes` tries that many seeds. */
const seeds = Array.from({ length: Number(process.env.DDL_RUNS ?? 1) }, (_, index) => index);
const steps = 90;

const fields = 'key name slug category inStock price { amount }';
const listings = {
  byPrice: 'sort: PRICE_ASC',
  inKind: `sort: NAME, filter: { categories: ["${kinds[0]}"] }`,
  inStock: 'filter: { inStock: true, minPrice: "5" }',
  found: 'search: "oak", sort: KEY',
};
const everything = `{
  productsByKey(keys: ${JSON.stringify(keys)}) { ${fields} }
  ${slugs.map((slug) => `${slug}: product(slug: "${slug}") { key }`).join(' ')}
  ${Object.entries(listings).map(
    ([name, args]) =>
      `${name}: products(${args}) { nodes { key } totalCount facets { categories { category count } lowest { amount } } }`,
  )}
}`;

const compare = (a, b) => Number(a === null) - Number(b === null) || Number(a > b) - Number(a < b);
const by = (field) => (a, b) => compare(a[field], b[field]) || compare(a.key, b.key);
const money = (price) => (price === null ? null : { amount: price.toFixed(2) });

/** The answer to `everything`, from the rows that plain SQL gives. */
function expected(rows) {
  const listing = (matching, field) => ({
    nodes: matching.toSorted(by(field)).map(({ key }) => ({ key })),
    totalCount: matching.length,
    facets: {
      categories: [...Map.groupBy(matching, (row) => row.category)]
        .filter(([category]) => category !== null)
        .map(([category, { length }]) => ({ category, count: length }))
        .sort((a, b) => b.count - a.count || compare(a.category, b.category)),
      lowest: money(matching.toSorted(by('price'))[0]?.price ?? null),
    },
  });
  const owner = (slug) => rows.toSorted(by('key')).find((row) => row.slug === slug);
  return {
    productsByKey: keys.map((key) => {
      const row = rows.find((it) => it.key === key);
      return row ? { ...row, price: money(row.price) } : null;
    }),
    ...Object.fromEntries(slugs.map((slug) => [slug, owner(slug) ? { key: owner(slug).key } : null])),
    byPrice: listing(rows, 'price'),
    inKind: listing(
      rows.filter((row) => row.category === kinds[0]),
      'name',
    ),
    inStock: listing(
      rows.filter((row) => row.inStock && row.price >= 5),
      'key',
    ),
    found: listing(
      rows.filter((row) => row.name === 'oak'),
      'key',
    ),
  };
}

describe.skipIf(!hasServers)(
  '[plain-sql] after random writes and DDL, every cached read is right or refused',
  () => {
    const cases = Object.keys(layouts).flatMap((name) => seeds.map((seed) => [name, seed]));
    test.each(cases)('%s, seed %i', async (name, seed) => {
      const layout = layouts[name];
      const random = seeded(`${name} ${seed}`);
      const site = await createSite(layout.ddl);
      await site.attach(layout.request);
      const sessions = await Promise.all([connect(site.url), connect(site.url)]);
      onTestFinished(() => Promise.all(sessions.map((session) => session.end())));
      const history = [];
      const counts = { answered: 0, refused: 0, cached: 0 };

      for (let step = 0; step < steps; step++) {
        const statement = random.pick(random.below(4) === 0 ? layout.alterations : layout.writes)(random);
        const session = random.pick(sessions);
        // A statement may not suit the table as it has become, but our triggers must never be why it fails.
        const failure = await session.sql(statement).then(
          () => undefined,
          (error) => session.sql('rollback').then(() => error),
        );
        history.push(failure ? `-- ${failure.message}` : statement);
        expect(failure?.where ?? '', history.join('\n')).not.toContain('shelfgate');
        await oneLease();

        // Asked twice, so that the next step meets a stored answer too.
        const [answer, again] = [await site.query(everything), await site.query(everything)];
        expect(again.text, history.join('\n')).toBe(answer.text);
        if (answer.status === 503) {
          expect(answer.errors[0].message, history.join('\n')).toContain('`shelfgate attach` again');
          counts.refused++;
        } else {
          expect(answer.data, history.join('\n')).toEqual(expected(await sessions[0].sql(layout.rows)));
          counts.answered++;
        }
        const isCached = (await site.gateway()).parts.changeLog.unwatched().length === 0;
        counts.cached += Number(isCached);
        if (isCached || random.below(3) > 0) continue;
        for (const repair of layout.repairs) await site.sql(repair).catch(() => {});
        await site.attach(layout.request);
        history.push('-- attached again');
      }
      // A gateway that refused everything, or cached nothing, would never be wrong either.
      expect(counts.answered).toBeGreaterThan(steps / 2);
      expect(counts.cached).toBeGreaterThan(steps / 2);
    });
  },
);
