import type { Anchor, SearchRequest } from '../../domain/listing.ts';
import { Filter } from '../catalog/filter.ts';
import type { Tenant } from '../catalog/tenant.ts';
import type { Bind } from '../statement.ts';
import { attachedCandidates, productVector } from './attached.ts';
import { anyOf, within } from './lexemes.ts';
import { documentsMeeting, hasProduct, shortestDocuments } from './stored.ts';
import type { Stems, Widening, WordSet } from './widening.ts';

/** A search with fewer matches than this is widened. */
const enough = 10;
/** A search is broad with this many matches, or if a larger catalog has `enough` among its first `sampled`. */
export const broad = 2000;
const sampled = 200;
/** The most products whose words are compared with those typed, and the most sets of words that they may give. */
const maxCandidates = 20_000;
const maxSets = 3000;
const stemmers = ['english', 'german', 'french', 'spanish', 'russian', 'arabic'];

/** What one look at the catalog asks. */
export interface Inquiry {
  readonly tag: string;
  readonly typed: string;
  readonly codeEnding: string | undefined;
  readonly anchor: Anchor;
  readonly widening: Widening | undefined;
  /** A later look is made only if nothing matched as typed. */
  readonly isFirst: boolean;
}

export interface Survey {
  readonly hasTyped: boolean;
  readonly isBroad: boolean;
  /** The rest is of the products that do not match as typed, and only if too few do. */
  readonly hasCodeEnding: boolean;
  readonly sets: readonly WordSet[] | null;
  readonly stems: Stems | null;
}

const count = (from: string, most: number) => `(select count(*) from (select ${from} limit ${most}) counted)`;

/** The SQL in which stored and attached words differ. `meeting` gives FROM and WHERE for visible rows `d`. */
function reachOf(visible: Filter, { typed, codeEnding, widening, anchor }: Inquiry, bind: Bind) {
  const { source } = visible;
  if (!source.isBuiltIn) {
    const any = anyOf([typed, codeEnding ?? typed, widening?.query ?? typed]);
    return {
      tables: `candidates as materialized (select ${productVector(source)} as words
          ${visible.from(...attachedCandidates(source, any, anchor, bind))}),
        breadth as (select false as is_dense, false as is_broad)`,
      typedRows: `from candidates d where d.words @@ ${bind(typed, 'tsquery')}`,
      meeting: (query: string) => `from candidates d where d.words @@ ${query}`,
    };
  }
  const query = bind(typed, 'tsquery');
  const isVisible = hasProduct(visible.conditions());
  // The sample spares the index of words a search that much of a large catalog matches.
  const isDense = `${count(`${shortestDocuments(sampled)} where d.words @@ ${query} and ${isVisible}`, enough)} = ${enough}`;
  return {
    tables: `hits as materialized (select d.key ${documentsMeeting(query)}),
      breadth as materialized (select is_dense, case when is_dense
        then ${count(shortestDocuments(broad), broad)} else ${count('from hits', broad)} end = ${broad} as is_broad
      from (select ${isDense} as is_dense offset 0) sample)`,
    typedRows: `from hits d where ${isVisible}`,
    meeting: (other: string) => `${documentsMeeting(other)} and ${isVisible}`,
  };
}

/** Selects a `Survey` of the products that the request may see, and of no others. */
export function surveySql(tenant: Tenant, request: SearchRequest, inquiry: Inquiry, bind: Bind): string {
  const { tag, widening } = inquiry;
  const unnarrowed = { search: null, minPriceMinor: null, maxPriceMinor: null, inStock: null };
  const { tables, typedRows, meeting } = reachOf(
    new Filter(tenant, { ...request, ...unnarrowed }, bind, 'page'),
    inquiry,
    bind,
  );
  const typed = bind(inquiry.typed, 'tsquery');
  const isFirst = bind(inquiry.isFirst, 'boolean');
  const untyped = (query: string | undefined) =>
    `${meeting(bind(query, 'tsquery'))} and not d.words @@ ${typed}`;

  const { words = [], patterns = [] } = widening?.interest ?? {};
  const [lexemes, likes] = [words, patterns].map((texts) =>
    bind(
      texts.map((text) => tag + text),
      'text[]',
    ),
  );
  const word = `substr(lexeme, ${tag.length + 1})`;
  const isCode = `not d.words @@ ('''' || lexeme || ''':${within.namesAndDetails}')::tsquery`;
  const stems = stemmers.map(
    (language) => `coalesce((ts_lexize('pg_catalog.${language}_stem', word))[1], '')`,
  );
  return `with ${tables},
    typed as materialized (select case when not ${isFirst} then 0 when (select is_dense from breadth) then ${enough}
      else ${count(typedRows, enough)} end as matches),
    sets as materialized (select found.words, found.codes, count(*)
      from (select d.words ${untyped(widening?.query)} limit ${maxCandidates}) d, lateral (
        select array_agg(${word}) as words, array_agg(${word}) filter (where ${isCode}) as codes
        from unnest(tsvector_to_array(d.words) collate "C") lexeme
        where lexeme = any (${lexemes}) or lexeme like any (${likes})) found
      where (select matches from typed) < ${enough} and found.words is not null
      group by 1, 2 order by 3 desc, 1, 2 limit ${maxSets})
    select json_build_object('hasTyped', matches > 0, 'isBroad', ${isFirst} and (select is_broad from breadth),
      'hasCodeEnding', ${isFirst} and matches < ${enough} and exists (select ${untyped(inquiry.codeEnding)} offset 0),
      'sets', (select json_agg(sets) from sets),
      'stems', (select json_object_agg(word, array[${stems.join(', ')}])
        from (select unnest(words) from sets union select unnest(${bind(words, 'text[]')})) known (word) where not ${isFirst}))
    from typed`;
}
