import type { SearchMatch } from '../../domain/listing.ts';
import type { Filter } from '../catalog/filter.ts';
import { fieldSql } from '../catalog/path.ts';
import type { Range } from '../catalog/price-walk.ts';
import { and } from '../catalog/values.ts';
import type { Bind } from '../statement.ts';
import { attachedCandidates, productVector } from './attached.ts';
import { documentsMeeting, shortestDocuments } from './stored.ts';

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
  const tiers = bind(match.tiers, 'tsquery[]');
  const rank = (words: string, size: string) =>
    `shelfgate.first_met(${words}, ${tiers}) * ${tierWidth} + ${size}`;
  const inRange = and(bounds('value', 'key'));

  if (!source.isBuiltIn || match.tiers.length === 0) {
    const size = `shelfgate.name_size(${fieldSql(source.root, 'name')})`;
    const candidates = match.anchor ? attachedCandidates(source, match.query, match.anchor, bind) : ['false'];
    return `select * from (select ${rank(productVector(source), size)} as value, ${source.key} as key
      ${others.from(...candidates)} offset 0) ranked
      where value < ${match.tiers.length * tierWidth} and ${inRange} ${order} limit ${limit}`;
  }

  // Documents are ranked first, so that only the products of one page have to be read.
  const firstWanted = (ranked: string) => `select * from (
      select * from (${ranked} offset 0) ranked where ${inRange} ${order} offset 0) sorted
    where exists (select ${others.from(`${source.key} = sorted.key`)} offset 0) ${order} limit ${limit}`;
  if (!match.isBroad) {
    const documents = documentsMeeting(bind(match.query, 'tsquery'));
    return firstWanted(`select ${rank('d.words', 'd.size')} as value, d.key ${documents}`);
  }

  // A tier is in the order of the index of sizes. Walking that soon fills a page if the tier is a large one.
  const queries = match.tiers.map((tier) => bind(tier, 'tsquery'));
  const sections = queries.map((query, tier) => {
    const value = `${tier * tierWidth} + d.size`;
    const isInTier = and(queries.slice(0, tier).map((better) => `not d.words @@ ${better}`));
    const walk = (most: number) => shortestDocuments(most, direction, ...bounds('d.size', 'd.key', tier * tierWidth));
    const isFull = `(select count(*) from walked) = ${limit}`;
    const fromIndex = firstWanted(
      `select ${value} as value, d.key ${documentsMeeting(query)} and ${isInTier}`,
    );
    // Any one document shows that the range reaches into the tier.
    return `(with walked as materialized (select ${value} as value, d.key ${walk(walkedDocuments)}
        where exists (select ${walk(triedDocuments)} where d.words @@ ${query}) and d.words @@ ${query} and ${isInTier} and exists (select ${others.from(`${source.key} = d.key`)} offset 0)
        limit ${limit})
      select * from walked where ${isFull}
      union all select * from (${fromIndex}) found where not ${isFull} and exists (select ${walk(1)}))`;
  });
  if (direction === 'desc') sections.reverse();
  return `select * from (${sections.join(' union all ')}) tiers limit ${limit}`;
}
