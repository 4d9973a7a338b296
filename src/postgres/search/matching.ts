import type { SearchMatch } from '../../domain/listing.ts';
import type { Source } from '../catalog/source.ts';
import type { Bind } from '../statement.ts';
import { attachedCandidates, productVector } from './attached.ts';
import { documentsMeeting } from './stored.ts';

/** That the product `t` matches. */
export function searchConditions(source: Source, match: SearchMatch, bind: Bind): string[] {
  if (match.tiers.length === 0) return ['false'];
  const query = bind(match.query, 'tsquery');
  if (match.anchor) {
    // As a subquery, it is tested last.
    return [
      ...attachedCandidates(source, match.query, match.anchor, bind),
      `(select ${productVector(source)} @@ ${query})`,
    ];
  }
  // As an array, the few keys are looked up once, whatever order the products are wanted in.
  if (!match.isBroad) return [`${source.key} = any (array(select d.key ${documentsMeeting(query)}))`];
  return [
    `${source.key} in (select d.key from shelfgate.search_documents d where d.tenant_id = $1::text and d.words @@ ${query})`,
  ];
}
