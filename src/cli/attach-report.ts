import { quoted } from '../domain/errors.ts';
import { formatMinor } from '../domain/money.ts';
import { priceAt } from '../domain/prices.ts';
import type { Product } from '../domain/product.ts';
import type { AttachPlan } from '../postgres/attach/attach.ts';
import { columnOf, type Expression, over, type Rows, tableLabel } from '../postgres/catalog/mapping.ts';

function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : [[title, ...lines.map((line) => `  ${line}`)].join('\n')];
}

function describeValue(value: Expression): string {
  const column = columnOf(value);
  return column ? `${quoted(column.name)} (${column.type})` : over('', value.sql).replaceAll(/\s+/g, ' ');
}

function rowsLines({ part, table, on = [], tenant, where, isRequired, fields, nested }: Rows): string[] {
  const joins = on.map(({ own, parent }) => `${own.name} = ${parent.name}`).join(' and ');
  const head = [
    isRequired && 'required',
    part,
    table && `${part ? 'in ' : ''}${tableLabel(table)}`,
    joins && `on ${joins}`,
    tenant && `with the tenant in ${quoted(tenant.name)}`,
    where && `where ${describeValue(where)}`,
  ];
  const values = Object.entries(fields).map(
    ([field, value]) => `${field.padEnd(12)} ${describeValue(value)}`,
  );
  return [
    head.filter(Boolean).join(' '),
    ...[...values, ...nested.flatMap(rowsLines)].map((line) => `  ${line}`),
  ];
}

function mappingLines({ source: { mapping }, currency }: AttachPlan): string[] {
  const unit = mapping.priceUnit === 'hundredths' ? 'hundredths' : `${mapping.priceUnit} units`;
  return [
    ...rowsLines(mapping.products),
    `prices are ${unit} of ${currency.currency}, served as stored, ${mapping.writable ? 'writable' : 'read-only'}`,
  ];
}

/** As JSON, so that no control character in a row reaches the terminal. */
function briefly(value: object): string {
  return JSON.stringify(value, (field, member) => {
    if (Array.isArray(member)) {
      if (member.length === 0) return undefined;
      return member.length > 4 ? [...member.slice(0, 3), `and ${member.length - 3} more`] : member;
    }
    if (typeof member !== 'string' || field === 'key') return member ?? undefined;
    return member.length > 60 ? `${member.slice(0, 60)}…` : member;
  });
}

const shownVariants = 3;

function productLines(
  { key, name, variants, status: _, ...others }: Product,
  { currency, source }: AttachPlan,
): string[] {
  const fields = { key, name, ...others };
  const priced = (variant: Product['variants'][number] | undefined, shown: object) => {
    const { amount } = priceAt(variant?.prices ?? [], Date.now());
    const price = amount ? `${formatMinor(amount, currency.digits)} ${currency.currency}` : 'unpriced';
    return `${price.padStart(16)}  ${briefly(shown)}`;
  };
  if (!source.hasVariants) return [priced(variants[0], { ...fields, inStock: variants[0]?.inStock })];
  const more = variants.length - shownVariants;
  return [
    briefly(fields),
    ...variants.slice(0, shownVariants).map((variant) => priced(variant, { ...variant, prices: [] })),
    ...(more > 0 ? [`${' '.repeat(18)}and ${more} more`] : []),
  ];
}

function countLines({ counts, unusablePriceExamples, source }: AttachPlan): string[] {
  const line = (count: number, what: string) => `${count.toLocaleString('en').padStart(9)}  ${what}`;
  return [
    line(counts.served, 'served'),
    ...(source.hasVariants ? [line(counts.variants, 'variants of those')] : []),
    ...(source.root.holderOf('status') ? [line(counts.drafts, 'drafts')] : []),
    line(counts.hidden, 'hidden by a condition'),
    line(counts.unusableKeys, 'left out for an unusable key (null, empty or over 200 characters)'),
    line(counts.unpriced, 'served with no price'),
    line(
      counts.unusablePrices,
      'with an unusable price (negative, not a number, too large or too many decimals), which is left out',
    ),
    ...unusablePriceExamples.map(({ key, value }) => `${' '.repeat(11)}${quoted(key)} has ${value}`),
  ];
}

export function describeAttach(tenantId: string, plan: AttachPlan, wasApplied: boolean): string {
  return [
    `${wasApplied ? 'Attached' : 'This would attach'} ${tableLabel(plan.source.mapping.products.table)} as tenant ${tenantId}.`,
    ...(wasApplied ? [] : [`SQL\n${plan.sql}`]),
    ...section('Mapping', mappingLines(plan)),
    ...section(
      'First products',
      plan.products.flatMap((product) => productLines(product, plan)),
    ),
    ...section('Rows', countLines(plan)),
    ...section(
      'Price lists',
      plan.lists.map(({ id, currency }) => `${id} has the prices in ${currency}`),
    ),
    ...section('Suggested indexes (attach builds none)', plan.indexes),
    ...section('Note', plan.cautions),
  ].join('\n\n');
}
