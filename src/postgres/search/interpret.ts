import type { Anchor, SearchMatch, SearchRequest } from '../../domain/listing.ts';
import type { Stamp, Stamped } from '../../domain/stamp.ts';
import { type StampedQuery, selectStamped } from '../catalog/stamped.ts';
import type { Tenant } from '../catalog/tenant.ts';
import type { Database } from '../database.ts';
import { type Bind, onlyRow } from '../statement.ts';
import { hasScatteredWords, rarestAnchorSql } from './attached.ts';
import { anyOf, Lexemes, within } from './lexemes.ts';
import { allowedTypos } from './spellings.ts';
import { broad, type Survey, surveySql } from './survey.ts';
import { type Term, termsOf, typedQuery, typedTiers } from './terms.ts';
import { type Correction, Widening } from './widening.ts';

const maxWidenedTerms = 12;

/** The most terms of which the rarest is sought, the longest first. */
const maxComparedTerms = 5;

/** It is made of any one term, and of the end of a code if the whole search may be that. */
function anchorOf(
  lexemes: Lexemes,
  terms: readonly Term[],
  term: Term,
  code?: string,
  widening?: Widening,
): Anchor {
  const anchors = [
    { query: typedQuery(lexemes, [term], term === terms.at(-1)), parts: [term.words.join('')] },
    ...(code ? [{ query: lexemes.codeEnding(code), parts: [code] }] : []),
    ...(widening ? [widening.anchorAt(terms.indexOf(term))] : []),
  ];
  return {
    query: anyOf(anchors.map(({ query }) => query)),
    parts: [...new Set(anchors.flatMap(({ parts }) => parts))],
  };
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

const nothing: SearchMatch = { query: '', anchor: null, tiers: [], isBroad: false, widenedTo: null };

/**
 * Works out what a search is to match, widening it while it finds too little: with few matches to other forms and
 * spacings of its words, and only with none to one typo in each, and then two.
 *
 * The result has the stamp of the first look at the catalog, so any change between the looks supersedes it.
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
  const whole = terms.flatMap(({ words }) => words).join('');
  const code = whole.length >= 4 && /\d/.test(whole) ? whole : undefined;
  const codeEnding = code && lexemes.codeEnding(code);
  const byLength = terms.toSorted((a, b) => b.text.length - a.text.length).slice(0, maxComparedTerms);
  // Whichever term is the anchor, the same products match. But it is cached too, and the audit compares it.
  const rarestOf = async (anchors: Anchor[]): Promise<{ anchor: Anchor; stamp?: Stamp }> => {
    if (anchors.length === 1 || !hasScatteredWords(tenant.source)) return { anchor: anchors[0] as Anchor };
    const sql = (bind: Bind) => rarestAnchorSql(tenant.source, anchors, bind);
    const { stamp, value } = await selectStamped<number>(database, tenant, { priority, sql });
    return { anchor: anchors[value] as Anchor, stamp };
  };
  const look = async (typos: number) => {
    const widening = terms.length <= maxWidenedTerms ? new Widening(lexemes, terms, typos) : undefined;
    const rarest = await rarestOf(byLength.map((term) => anchorOf(lexemes, terms, term, code, widening)));
    const { anchor } = rarest;
    const inquiry = { tag: lexemes.tag, typed, codeEnding, anchor, widening, isFirst: typos === 0 };
    const { stamp, value: survey } = await selectStamped<Survey>(database, tenant, {
      priority,
      sql: (bind) => surveySql(tenant, request, inquiry, bind),
      prepare: tenant.source.isBuiltIn,
    });
    const corrections = widening?.corrections(survey.sets ?? [], survey.stems ?? {}) ?? [];
    return { stamp: rarest.stamp ?? stamp, anchor, widening, corrections, ...survey };
  };

  const first = await look(0);
  let last = first;
  const plain = terms.filter(({ isPlain }) => isPlain && first.widening);
  const mostTypos = Math.max(0, ...plain.map(({ text }) => Math.max(1, allowedTypos(text))));
  for (let typos = 1; typos <= mostTypos; typos++) {
    if (first.hasTyped || first.hasCodeEnding || last.corrections.length > 0) break;
    last = await look(typos);
  }

  const { widening, corrections, anchor } = last;
  const byCode = first.hasCodeEnding && codeEnding ? [codeEnding] : [];
  const corrected = widening && corrections.length > 0 ? correctedTiers(widening, corrections) : [];
  const found = corrections.reduce((sum, { count }) => sum + count, 0);
  return {
    stamp: first.stamp,
    value: {
      query: anyOf([typed, ...byCode, ...corrected.slice(-1)]),
      anchor: tenant.source.isBuiltIn ? null : anchor,
      tiers: [...typedTiers(lexemes, terms), ...byCode, ...corrected],
      isBroad: tenant.source.isBuiltIn && (first.isBroad || found >= broad),
      widenedTo: corrections[0]?.text ?? (first.hasCodeEnding ? whole : null),
    },
  };
}
