const exact = new Intl.NumberFormat('en');
const rough = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const short = new Intl.NumberFormat('en', { maximumSignificantDigits: 3, notation: 'compact' });

export function amount(count: number): string {
  return exact.format(count);
}

export function rate(perSecond: number): string {
  return `${short.format(Math.round(100 * perSecond) / 100)}/s`;
}

export function percent(part: number, whole: number): string {
  return whole === 0 ? '–' : `${((100 * part) / whole).toFixed(1)}%`;
}

export function duration(ms: number | undefined): string {
  if (ms === undefined) return '–';
  if (ms < 1000) return `${rough.format(ms)} ms`;
  return ms < 120_000 ? `${rough.format(ms / 1000)} s` : `${amount(Math.round(ms / 60_000))} min`;
}

export function size(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return `${rough.format(bytes / 1024 ** power)} ${['B', 'KB', 'MB', 'GB'][power]}`;
}

/** The first few distinct names. */
export function listed(names: readonly string[]): string {
  const distinct = [...new Set(names)];
  return distinct.slice(0, 5).join(', ') + (distinct.length > 5 ? ` and ${distinct.length - 5} more` : '');
}
