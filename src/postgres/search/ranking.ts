import type { SearchMatch } from '../../domain/listing.ts';
import type { Filter } from '../catalog/filter.ts';
import { fieldSql } from '../catalog/path.ts';
import type { Range } from '../catalog/price-walk.ts';
import { and } from '../catalog/values.ts';
import type { Bind } from '../statement.ts';
import { attachedCandidates, productVector } from './attached.ts';
import { documentsMeeting, hasProduct, shortestDocuments } from './stored.ts';

/** A product's rank is its tier times this, plus the size of its name. Lower is better. */
const tierWidth = 1000;
/** A page of a broad search walks this far for a tier, if it meets it within the first few. Else it asks the index of words. */
const walkedDocuments = 4000;
const triedDocuments = 400;

/** A query for the `value` and `key` of the best matches in a range. `others` has all conditions but the search. */
export function relevanceSql(others: Filter, match: SearchMatch, range: Range, bind: Bind): string {
  const { source } = others;
  const { direction, bounds } = range;
  const limit = bind(range.limit, 'integer');
  const order = `order by 1 ${direction}, 2 ${direction}`;
  const value = `shelfgate.first_met(d.words, ${bind(match.tiers, 'tsquery[]')}) * ${tierWidth} + d.size`;
  const inRange = and(bounds('value', 'key'));

  const matching = bind(match.query, 'tsquery');

  if (!source.isBuiltIn || match.tiers.length === 0) {
    const candidates = match.anchor ? attachedCandidates(source, match.query, match.anchor, bind) : ['false'];
    const size = `shelfgate.name_size(${fieldSql(source.root, 'name')})`;
    return `select * from (select ${value} as value, key from (
        select ${productVector(source)} as words, ${size} as size, ${source.key} as key ${others.from(...candidates)} offset 0
      ) d where d.words @@ ${matching} offset 0) ranked where ${inRange} ${order} limit ${limit}`;
  }

  // Documents are ranked first, so that only the products of one page have to be read.
  const isWanted = hasProduct(others.conditions());
  const firstWanted = (ranked: string) => `select * from (
      select * from (${ranked} offset 0) ranked where ${inRange} ${order} offset 0) d
    where ${isWanted} ${order} limit ${limit}`;
  if (!match.isBroad) return firstWanted(`select ${value} as value, d.key ${documentsMeeting(matching)}`);

  // A tier is in the order of the index of sizes. Walking that soon fills a page if the tier is a large one.
  const queries = match.tiers.map((tier) => bind(tier, 'tsquery'));
  const sections = queries.map((query, tier) => {
    const rank = `${tier * tierWidth} + d.size`;
    const isInTier = and([
      `(d.words @@ ${matching}) is true`,
      ...queries.slice(0, tier).map((better) => `not d.words @@ ${better}`),
    ]);
    const walk = (most: number) =>
      shortestDocuments(most, direction, ...bounds('d.size', 'd.key', tier * tierWidth));
    const isFull = `(select count(*) from walked) = ${limit}`;
    const fromIndex = firstWanted(
      `select ${rank} as value, d.key ${documentsMeeting(query)} and ${isInTier}`,
    );
    // Any one document shows that the range reaches into the tier.
    return `(with walked as materialized (select ${rank} as value, d.key ${walk(walkedDocuments)}
        where exists (select ${walk(triedDocuments)} where d.words @@ ${query}) and d.words @@ ${query} and ${isInTier} and ${isWanted}
        limit ${limit})
      select * from walked where ${isFull}
      union all select * from (${fromIndex}) found where not ${isFull} and exists (select ${walk(1)}))`;
  });
  if (direction === 'desc') sections.reverse();
  return `select * from (${sections.join(' union all ')}) tiers limit ${limit}`;
}
