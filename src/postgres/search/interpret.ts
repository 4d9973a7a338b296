import type { SearchMatch, SearchRequest, Selection } from '../../domain/listing.ts';
import type { Stamped } from '../../domain/stamp.ts';
import { Filter } from '../catalog/filter.ts';
import { type StampedQuery, selectStamped } from '../catalog/stamped.ts';
import type { Tenant } from '../catalog/tenant.ts';
import type { Database } from '../database.ts';
import { type Bind, onlyRow } from '../statement.ts';
import { attachedConditions, documentsMeeting, productVector, shortestDocuments } from './documents.ts';
import { anyOf, Lexemes, within } from './lexemes.ts';
import { allowedTypos } from './spellings.ts';
import { type Term, termsOf, typedQuery, typedTiers } from './terms.ts';
import { type Correction, type Stems, Widening, type WordSet } from './widening.ts';

/** With fewer matches than this, other forms and spacings of the words are added. Typos are only with none. */
const tooFew = 10;
/** A search is broad with this many matches, or with `tooFew` among the first `sampled` documents. */
const broad = 2000;
const sampled = 200;
/** The most products whose words are compared with those typed. */
const maxCandidates = 20_000;
const maxWidenedTerms = 12;
const stemmers = ['english', 'german', 'french', 'spanish', 'russian', 'arabic'];

interface Survey {
  readonly typed: number;
  readonly isBroad: boolean;
  readonly hasCodeEnding: boolean;
  readonly sets: readonly WordSet[] | null;
  readonly stems: Stems | null;
}

/** The queries of one look at the catalog. */
interface Probe {
  readonly lexemes: Lexemes;
  readonly typed: string;
  readonly codeEnding: string | undefined;
  readonly anchor: string;
  readonly widening: Widening | undefined;
  readonly isFirst: boolean;
}

/** Selects a `Survey` of the products that the request may see, and of no others. */
function surveySql(tenant: Tenant, request: SearchRequest, probe: Probe, bind: Bind): string {
  const { source } = tenant;
  const { lexemes, widening, isFirst } = probe;
  const unnarrowed = { minPriceMinor: null, maxPriceMinor: null, inStock: null };
  const selection: Selection = { ...request, ...unnarrowed, search: null };
  const visible = new Filter(tenant, selection, bind, 'page');
  const isVisible = `exists (select ${visible.from(`${source.key} = d.key`)} offset 0)`;
  const meeting = (text: string | undefined, most: number) => {
    const query = bind(text, 'tsquery');
    return source.isBuiltIn
      ? `select d.words ${documentsMeeting(query)} and ${isVisible} limit ${most}`
      : `select ${productVector(source)} as words
        ${visible.from(...attachedConditions(source, query, bind(probe.anchor, 'tsquery')))} limit ${most}`;
  };
  const typed = bind(probe.typed, 'tsquery');
  const count = (rows: string) => `(select count(*) from (${rows}) counted)`;
  const isDense = `${count(`select from (${shortestDocuments(sampled)}) d where d.words @@ ${typed} and ${isVisible} limit ${tooFew}`)} = ${tooFew}`;
  const counts = source.isBuiltIn
    ? `select case when ${isDense} then ${broad} else ${count(`select ${documentsMeeting(typed)} limit ${broad}`)} end as stored`
    : 'select 0 as stored';

  const { words = [], patterns = [] } = widening?.interest ?? {};
  const tagged = (texts: string[]) =>
    bind(
      texts.map((text) => lexemes.tag + text),
      'text[]',
    );
  const word = `substr(lexeme, ${bind(lexemes.tag.length + 1, 'integer')})`;
  const stems = stemmers.map((language) => `ts_lexize('pg_catalog.${language}_stem', word)`);
  return `with counts as materialized (select stored, case when not ${bind(isFirst, 'boolean')} then 0
        when ${source.isBuiltIn ? `stored = ${broad} and ${isDense}` : 'false'} then ${tooFew} else ${count(meeting(probe.typed, tooFew))} end as typed
      from (${counts} offset 0) stored),
    sets as materialized (select found.words, found.codes, count(*)
      from (${meeting(widening?.query, maxCandidates)}) candidate, lateral (
        select array_agg(${word}) as words, array_agg(${word})
          filter (where not candidate.words @@ ('''' || lexeme || ''':${within.namesAndDetails}')::tsquery) as codes
        from unnest(tsvector_to_array(candidate.words) collate "C") lexeme
        where lexeme = any (${tagged(words)}) or lexeme like any (${tagged(patterns)})) found
      where (select typed from counts) < ${tooFew} and not candidate.words @@ ${typed} and found.words is not null
      group by 1, 2)
    select json_build_object('typed', typed, 'isBroad', stored = ${broad},
      'hasCodeEnding', typed < ${tooFew} and exists (${meeting(probe.codeEnding && `${probe.codeEnding} & !${probe.typed}`, 1)}),
      'sets', (select json_agg(sets) from sets),
      'stems', (select json_object_agg(word, array[${stems.map((stem) => `coalesce((${stem})[1], '')`).join(', ')}])
        from (select unnest(words) from sets union select unnest(${bind(words, 'text[]')})) known (word)
        where not ${bind(isFirst, 'boolean')}))
    from counts`;
}

/** What one text of a product must have if the product is to match: something of the most telling term. */
function anchorOf(lexemes: Lexemes, terms: readonly Term[], widening: Widening | undefined): string {
  const [longest] = [...terms.entries()].sort(([, a], [, b]) => b.text.length - a.text.length);
  const [index = 0, term] = longest ?? [];
  const typed = term ? [typedQuery(lexemes, [term], term === terms.at(-1))] : [];
  return anyOf([...typed, ...(widening ? [widening.queryOf(index)] : [])]);
}

/** Names before details, and within each the likelier correction first. */
function correctedTiers(widening: Widening, corrections: readonly Correction[]): string[] {
  const groups = [...Map.groupBy(corrections, ({ cost }) => cost.toFixed(2)).values()];
  return [
    ...groups.flatMap((group) => [
      anyOf(group.map((it) => widening.startingWith(it))),
      anyOf(group.map((it) => widening.matching(it, within.namesAndCodes))),
    ]),
    anyOf(corrections.map((it) => widening.matching(it))),
  ];
}

const nothing: SearchMatch = { query: '', anchor: '', tiers: [], isBroad: false, widenedTo: null };

/**
 * Works out what a search is to match, widening it step by step while it finds too little. The result has the
 * stamp of the first look at the catalog, so any change between the looks supersedes it.
 */
export async function interpret(
  database: Database,
  tenant: Tenant,
  request: SearchRequest,
  priority: StampedQuery['priority'],
): Promise<Stamped<SearchMatch>> {
  const rows = await database.run(tenant.id, priority, (query) =>
    query<{ words: string[] }>({
      text: `select ${priority === 'background' ? '/* background */' : ''} shelfgate.search_words($1) as words`,
      values: [request.search],
      prepare: true,
    }),
  );
  const terms = termsOf(request.search, onlyRow(rows).words);
  if (terms.length === 0) {
    const { stamp } = await selectStamped(database, tenant, { priority, sql: () => 'null', prepare: true });
    return { stamp, value: nothing };
  }

  const lexemes = new Lexemes(tenant);
  const typed = typedQuery(lexemes, terms);
  const code = terms.flatMap(({ words }) => words).join('');
  const codeEnding = code.length >= 4 && /\d/.test(code) ? lexemes.codeEnding(code) : undefined;
  const look = async (typos: number) => {
    const widening = terms.length <= maxWidenedTerms ? new Widening(lexemes, terms, typos) : undefined;
    const anchor = anyOf([anchorOf(lexemes, terms, widening), ...(codeEnding ? [codeEnding] : [])]);
    const probe = { lexemes, typed, codeEnding, anchor, widening, isFirst: typos === 0 };
    const { stamp, value: survey } = await selectStamped<Survey>(database, tenant, {
      priority,
      sql: (bind) => surveySql(tenant, request, probe, bind),
      prepare: tenant.source.isBuiltIn,
    });
    const corrections = widening?.corrections(survey.sets ?? [], survey.stems ?? {}) ?? [];
    return { stamp, anchor, widening, corrections, ...survey };
  };

  const first = await look(0);
  let last = first;
  const plain = terms.filter(({ isPlain }) => isPlain && first.widening);
  const mostTypos = Math.max(0, ...plain.map(({ text }) => Math.max(1, allowedTypos(text))));
  for (let typos = 1; typos <= mostTypos; typos++) {
    if (first.typed > 0 || first.hasCodeEnding || last.corrections.length > 0) break;
    last = await look(typos);
  }

  const { widening, corrections, anchor } = last;
  const added = [
    ...(first.hasCodeEnding && codeEnding ? [codeEnding] : []),
    ...(widening && corrections.length > 0 ? correctedTiers(widening, corrections) : []),
  ];
  const query = anyOf([typed, ...(first.hasCodeEnding ? added.slice(0, 1) : []), ...added.slice(-1)]);
  const found = corrections.reduce((sum, { count }) => sum + count, 0);
  return {
    stamp: first.stamp,
    value: {
      query,
      anchor,
      tiers: [...typedTiers(lexemes, terms), ...added],
      isBroad: tenant.source.isBuiltIn && (first.isBroad || found >= broad),
      widenedTo: corrections[0]?.text ?? (first.hasCodeEnding ? code : null),
    },
  };
}
