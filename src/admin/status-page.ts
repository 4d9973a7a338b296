import { type Lane, lanes } from '../http/traffic.ts';
import { BiggestKeys } from '../redis/biggest-keys.ts';
import { latencyChart, places, readsChart } from './charts.ts';
import { type Counts, readsByPlace, sum } from './counts.ts';
import { amount, duration, percent, size } from './format.ts';
import { isIdle, type Level, type Situation, type Trouble, troublesOf } from './health.ts';
import type { Span } from './history.ts';
import { type Content, html, type Markup } from './html.ts';
import { quantileMs } from './latency.ts';
import { tiles } from './tiles.ts';
import type { WorkerReport } from './worker-report.ts';

const keysShown = 7;

const laneMeanings: Record<Lane, string> = {
  stored: 'a saved response, sent again',
  compiled: 'a known query, run as compiled code',
  yoga: 'all else, run by GraphQL Yoga',
  refused: 'turned away before any query ran',
};

/** Text between backticks is code. */
function withCode(text: string): Content {
  return text.split('`').map((piece, index) => (index % 2 === 1 ? html`<code>${piece}</code>` : piece));
}

function summary({ survey: { reports }, lastMinute }: Situation): string {
  const reads = readsByPlace(lastMinute);
  const all = sum(Object.values(reads), Number);
  const share =
    all === 0
      ? 'No reads in the last minute.'
      : `${percent(all - reads.postgres, all)} of ${amount(all)} reads in the last minute needed no Postgres query of their own.`;
  const caveat = 'Only requests make the gateway ask Postgres, so whether it is up now is not known.';
  return isIdle(reports) ? `${share} ${caveat}` : share;
}

function verdict(level: Level, troubles: readonly Trouble[], situation: Situation): Markup {
  const reasons = troubles.map(({ cause, advice }) => html`<p><b>${cause}.</b> ${withCode(advice)}</p>`);
  return html`<section class="verdict ${level}" aria-label="Verdict">
    <h1>The cache is ${level}</h1>${reasons.length > 0 ? reasons : html`<p>${summary(situation)}</p>`}
  </section>`;
}

function table(headings: readonly string[], rows: readonly Content[][]): Markup {
  return html`<table>
    <thead><tr>${headings.map((heading) => html`<th>${heading}</th>`)}</tr></thead>
    <tbody>${rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
  </table>`;
}

function card(title: string, note: Content, body: Content): Markup {
  return html`<section class="card" aria-label="${title}">
    <header><h2>${title}</h2><small>${note}</small></header>${body}
  </section>`;
}

const swatch = (colour: string, label: string) => html`<span class="swatch ${colour}">${label}</span>`;

function readsCard(spans: readonly Span[], lastMinute: Counts): Markup {
  const reads = readsByPlace(lastMinute);
  const all = sum(Object.values(reads), Number);
  const shares = places.map(
    ([place, label, meaning]) =>
      html`<li>${swatch(place, label)} <b>${percent(reads[place], all)}</b><small>${meaning}</small></li>`,
  );
  const legend = html`<ul class="legend">${shares}</ul>`;
  return card('Where reads are answered', 'shares of the last minute', [readsChart(spans), legend]);
}

function latencyCard(spans: readonly Span[]): Markup {
  const legend = [swatch('median', 'median'), swatch('tail', '99th percentile')];
  return card('Latency', legend, latencyChart(spans));
}

function lanesCard(lastMinute: Counts): Markup {
  const rows = lanes.map((lane) => {
    const { requests, buckets } = lastMinute.lanes[lane];
    const name = html`${lane}<small class="meaning">${laneMeanings[lane]}</small>`;
    return [name, amount(requests), duration(quantileMs(buckets, 0.5)), duration(quantileMs(buckets, 0.99))];
  });
  return card(
    'Lanes',
    'how requests were answered, last minute',
    table(['Lane', 'Requests', 'Median', '99th'], rows),
  );
}

function keysTable(headings: string[], rows: [key: string, figure: string][], ifNone: string): Markup {
  if (rows.length === 0) return html`<p class="none">${ifNone}</p>`;
  const cells = rows.map(([key, figure]) => [html`<code title="${key}">${key}</code>`, figure]);
  return html`<div class="keys">${table(headings, cells.slice(0, keysShown))}</div>`;
}

function hotKeysCard(reports: readonly WorkerReport[]): Markup {
  const byName = Map.groupBy(
    reports.flatMap((report) => report.hotKeys),
    ({ tenantId, key }) => `${tenantId} / ${key}`,
  );
  const rows = [...byName]
    .map(([name, sightings]) => ({ name, reads: sum(sightings, ({ reads }) => reads) }))
    .sort((a, b) => b.reads - a.reads)
    .map(({ name, reads }): [string, string] => [name, `≈ ${amount(Math.round(reads))}`]);
  const body = keysTable(['Tenant / product', 'Reads'], rows, 'No product has been read lately.');
  return card('Hot keys', 'counts halve each minute', body);
}

function bigKeysCard(reports: readonly WorkerReport[]): Markup {
  const biggest = new BiggestKeys();
  for (const { key, bytes } of reports.flatMap(({ redis }) => redis?.biggestKeys ?? [])) {
    biggest.note(key, bytes);
  }
  const rows = biggest.list.map(({ key, bytes }): [string, string] => [key, size(bytes)]);
  const body = keysTable(['Key', 'Size'], rows, 'Nothing has been written to Redis.');
  return card('Big keys', 'written to Redis', body);
}

/** The whole page. Its script fetches it again and swaps `main`, so nothing is drawn in the browser. */
export function renderStatusPage(situation: Situation, spans: readonly Span[], auditRate: number): string {
  const { survey, lastMinute } = situation;
  const troubles = troublesOf(situation);
  const level = troubles[0]?.level ?? (isIdle(survey.reports) ? 'idle' : 'healthy');
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>Shelfgate: ${level}</title>
  <link rel="icon" href="data:,">
  <link rel="stylesheet" href="status.css">
  <script type="module" src="live.js"></script>
</head>
<body>
  <nav>
    <b>Shelfgate</b><span>${survey.workers} ${survey.workers === 1 ? 'worker' : 'workers'}</span>
    <a href="metrics">Metrics</a>
  </nav>
  <section class="verdict failing" role="alert" hidden>
    <h1>The gateway does not answer</h1><p>Below is what it last reported. This page keeps trying.</p>
  </section>
  <main>
    ${verdict(level, troubles, situation)}
    <div class="tiles">${tiles(situation, auditRate)}</div>
    <div class="charts">${readsCard(spans, lastMinute)}${latencyCard(spans)}</div>
    <div class="tables">${lanesCard(lastMinute)}${hotKeysCard(survey.reports)}${bigKeysCard(survey.reports)}</div>
  </main>
</body>
</html>
`.source;
}
