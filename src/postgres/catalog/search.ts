import type { Bind } from '../statement.ts';
import { translationsSql } from './aggregate.ts';
import { fieldSql } from './path.ts';
import type { Source } from './source.ts';

/** Runs of the characters that `shelfgate.words` indexes one by one. */
const unspacedRuns = /[\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\u{20000}-\u{3ffff}]{2,}/gu;

const inC = (text: string) => `${text} collate "C"`;

function searchedText(source: Source): string {
  const name = fieldSql(source.root, 'name');
  return `shelfgate.search_text(${inC(`${source.key}::text`)}, ${inC(name)}, ${translationsSql(source, 'name')})`;
}

/** A tsvector of the product's words. */
export function wordsSql(source: Source): string {
  return source.isBuiltIn ? 't.search' : `array_to_tsvector(shelfgate.words(${searchedText(source)}))`;
}

export function sortNameSql(source: Source): string {
  return source.isBuiltIn
    ? 't.sort_name'
    : `(${inC(`shelfgate.sort_name(${fieldSql(source.root, 'name')})`)})`;
}

export function searchConditions(source: Source, search: string, bind: Bind): string[] {
  const text = inC(`shelfgate.fold(${searchedText(source)})`);
  // The index finds rows that have each character of a run; they must also stand together.
  const runs = search.normalize('NFKC').match(unspacedRuns) ?? [];
  return [
    `${wordsSql(source)} @@ shelfgate.search_query(${bind(search, 'text')}, true)`,
    ...runs.map((run) => `strpos(${text}, shelfgate.fold(${bind(run, 'text')})) > 0`),
  ];
}

/** Lower is better: the key itself, whole words before a prefix, a name that starts so, then shorter names. */
export function relevance(source: Source, search: string): string {
  const sortName = sortNameSql(source);
  return `(case when lower(${source.key}::text collate "C") = lower(${search} collate "C") then 0
    else 1000 + 2000 * (not ${wordsSql(source)} @@ shelfgate.search_query(${search}, false))::int
      + 1000 * (starts_with(${sortName}, shelfgate.fold(${search})) is not true)::int
      + coalesce(length(${sortName}), 999) end)`;
}
