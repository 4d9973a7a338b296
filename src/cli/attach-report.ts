import { quoted } from '../domain/errors.ts';
import { formatMinor } from '../domain/money.ts';
import type { Product } from '../domain/product.ts';
import type { AttachPlan } from '../postgres/attach/attach.ts';
import { type Column, tableLabel } from '../postgres/catalog/mapping.ts';

function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : [[title, ...lines.map((line) => `  ${line}`)].join('\n')];
}

function mappingLines({ mapping, flat, currency }: AttachPlan): string[] {
  const describe = ({ name, type }: Column) => `${quoted(name)} (${type})`;
  const fields = (columns: Readonly<Record<string, Column>>, prefix = '') =>
    Object.entries(columns).map(([field, column]) => [prefix + field, describe(column)]);
  return [
    ...fields(flat.columns),
    ...fields(flat.names, 'name:'),
    ...fields(flat.descriptions, 'description:'),
    ...(flat.tenant ? [['tenant', describe(flat.tenant)]] : []),
    ...(flat.where ? [['where', flat.where.sql]] : []),
    [
      'prices',
      `${mapping.priceUnit} units of ${currency.currency}, ${mapping.writable ? 'writable' : 'read-only'}`,
    ],
  ].map(([label = '', value]) => `${label.padEnd(12)} ${value}`);
}

/** As JSON, so that no control character in a row reaches the terminal. */
function productLine({ variants, status: _, ...fields }: Product, { currency }: AttachPlan): string {
  const priceMinor = variants[0]?.prices[0]?.amount;
  const price = priceMinor && `${formatMinor(priceMinor, currency.digits)} ${currency.currency}`;
  const shown = JSON.stringify(fields, (field, value) => {
    if (Array.isArray(value) && value.length === 0) return undefined;
    if (typeof value !== 'string' || field === 'key') return value ?? undefined;
    return value.length > 60 ? `${value.slice(0, 60)}…` : value;
  });
  return `${(price ?? 'unpriced').padStart(16)}  ${shown}`;
}

function countLines({ counts, unusablePriceExamples }: AttachPlan): string[] {
  const line = (count: number, what: string) => `${count.toLocaleString('en').padStart(9)}  ${what}`;
  return [
    line(counts.served, 'served'),
    line(counts.hidden, 'hidden by --where'),
    line(counts.unusableKeys, 'left out for an unusable key (null, empty or over 200 characters)'),
    line(counts.unpriced, 'with no price'),
    line(
      counts.unusablePrices,
      'with an unusable price (negative, not a number, too large or too many decimals), served as unpriced',
    ),
    ...unusablePriceExamples.map(({ key, value }) => `${' '.repeat(11)}${quoted(key)} has ${value}`),
  ];
}

export function describeAttach(tenantId: string, plan: AttachPlan, wasApplied: boolean): string {
  return [
    `${wasApplied ? 'Attached' : 'This would attach'} ${tableLabel(plan.flat.table)} as tenant ${tenantId}.`,
    ...(wasApplied ? [] : [`SQL\n${plan.sql}`]),
    ...section('Mapping', mappingLines(plan)),
    ...section(
      'First products',
      plan.products.map((product) => productLine(product, plan)),
    ),
    ...section('Rows', countLines(plan)),
    ...section('Suggested indexes (attach builds none)', plan.indexes),
    ...section('Note', plan.cautions),
  ].join('\n\n');
}
