import { sum } from './counts.ts';
import { duration, rate } from './format.ts';
import { type Span, steps } from './history.ts';
import { html, type Markup } from './html.ts';

/** Where a read can be answered, cheapest first. With its label and meaning. Each name is also a class with a colour. */
export const places = [
  ['stored', 'Stored answer', 'a saved response, sent again'],
  ['memory', 'Memory', 'found in this instance'],
  ['filter', 'Key filter', 'known not to exist, without asking'],
  ['flight', 'Joined flight', 'shared another read’s query'],
  ['redis', 'Redis', 'found in the shared cache'],
  ['postgres', 'Postgres', 'needed a query'],
] as const;

/** The plot is one unit wide for each step, and this many high. */
const height = 100;

const point = (value: number) => value.toFixed(2);

/** `ticks` are evenly spaced, from the top. `marks` are drawn so that the last span is at the right edge. */
function chart(title: string, ticks: string[], spans: readonly Span[], marks: Markup[]): Markup {
  const grid = ticks.map((_, index) => `M0 ${point((index * height) / (ticks.length - 1))}H${steps}`);
  return html`<div class="chart">
    <div class="y">${ticks.map((tick) => html`<span>${tick}</span>`)}</div>
    <svg role="img" aria-label="${title}" viewBox="0 0 ${steps} ${height}" preserveAspectRatio="none">
      <path class="grid" d="${grid}"/><g transform="translate(${steps - spans.length})">${marks}</g>
    </svg>
    <div class="x">${[5, 4, 3, 2, 1].map((minutes) => html`<span>−${minutes} min</span>`)}<span>now</span></div>
  </div>`;
}

function roundUp(peak: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(peak));
  return magnitude * ([1, 2, 4, 6, 8].find((factor) => factor * magnitude >= peak) ?? 10);
}

/** Stacked bars of reads a second. */
export function readsChart(spans: readonly Span[]): Markup {
  const bars = spans.map(({ reads, seconds }) => places.map(([place]) => reads[place] / seconds));
  const top = roundUp(Math.max(1, ...bars.map((bar) => sum(bar, Number))));
  const yOf = (bar: number[], layers: number) =>
    point(height * (1 - sum(bar.slice(0, layers), Number) / top));
  const marks = places.map(([place], layer) => {
    const boxes = bars.flatMap((bar, x) =>
      bar[layer] ? `M${x} ${yOf(bar, layer)}h1V${yOf(bar, layer + 1)}h-1z` : [],
    );
    return html`<path class="bars ${place}" d="${boxes.join('')}"/>`;
  });
  return chart('Reads a second, by where they were answered', [top, top / 2, 0].map(rate), spans, marks);
}

/** The median and the 99th percentile on a logarithmic scale, with gaps where nothing was asked. */
export function latencyChart(spans: readonly Span[]): Markup {
  const lines = { median: spans.map((span) => span.medianMs), tail: spans.map((span) => span.tailMs) };
  const lowest = -2;
  const highest = Math.ceil(Math.log10(Math.max(10, ...lines.tail.map((ms) => ms ?? 0))));
  const yOf = (ms: number) => point((height * (highest - Math.log10(ms))) / (highest - lowest));
  const marks = Object.entries(lines).map(([name, values]) => {
    const strokes = values.flatMap((ms, x) =>
      ms === undefined ? [] : `${values[x - 1] === undefined ? 'M' : 'L'}${x + 0.5} ${yOf(ms)}h0`,
    );
    return html`<path class="line ${name}" d="${strokes.join('')}"/>`;
  });
  const ticks = Array.from({ length: highest - lowest + 1 }, (_, index) => duration(10 ** (highest - index)));
  return chart('Median and 99th percentile of latency', ticks, spans, marks);
}
