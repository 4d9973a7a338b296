import { limits } from '../../domain/limits.ts';
import type { FieldType } from '../../domain/model.ts';
import { type Expression, keyTypeOf } from './mapping.ts';

/** An enum is printed. Unlike a cast, that runs nothing that the type's owner wrote. */
export function asText({ sql, type }: Expression): string {
  return type === 'enum' ? `(case when num_nonnulls(${sql}) = 1 then concat(${sql}) end)` : `${sql}::text`;
}

/** A key, tenant or join column in the form that its index serves. */
export function asKey(expression: Expression): string {
  return keyTypeOf(expression) === 'text' ? asText(expression) : expression.sql;
}

/** True for a key that a request could name. */
export function isUsableKey(key: Expression): string {
  if (keyTypeOf(key) !== 'text') return `${key.sql} is not null`;
  return `${asText(key)} <> '' and length(${asText(key)}) <= ${limits.keyCharacters}`;
}

function asBoolean({ sql, type }: Expression): string {
  return type === 'boolean' ? `${sql}::boolean` : `(${sql} > 0)`;
}

/** A time without a zone is in UTC, whatever the session's is. */
function asTime({ sql, type }: Expression): string {
  return type === 'timestamp with time zone' ? sql : `(${sql}::timestamp at time zone 'UTC')`;
}

/** Null for what is not a price. It does not depend on the column's type, so it stays exact when that changes. */
function asMinor({ sql, type }: Expression, shift: number): string {
  return type === 'minor' ? sql : `shelfgate.whole_price(shelfgate.exact(${sql}), 1e${shift})`;
}

/**
 * SQL for a field's value, or for its absence. A status is true when active. `shift` is the power of ten that
 * turns a stored amount into minor units.
 */
export function valueSql(type: FieldType, expression: Expression | undefined, shift = 0): string {
  switch (type) {
    case 'key':
      return expression ? asKey(expression) : 'null::text';
    case 'text':
    case 'label':
      return expression ? asText(expression) : 'null::text';
    case 'translations':
      return expression?.sql ?? 'null::jsonb';
    case 'status':
      if (!expression) return 'true';
      return expression.type === 'boolean'
        ? expression.sql
        : `(lower(${asText(expression)} collate "C") in ('active', 'published'))`;
    case 'boolean':
      return expression ? asBoolean(expression) : 'null::boolean';
    case 'number':
      return expression ? `shelfgate.exact(${expression.sql})` : 'null::numeric';
    case 'money':
      return expression ? asMinor(expression, shift) : 'null::bigint';
    case 'time':
      return expression ? asTime(expression) : 'null::timestamptz';
  }
}

/** Rounded up, so that nothing starts or ends early. */
export function milliseconds(time: string): string {
  return `(case when isfinite(${time}) then ceil(extract(epoch from ${time}) * 1000) end)`;
}

/** A value of `valueSql` as JSON will have it. */
export function jsonValueSql(type: FieldType, sql: string): string {
  if (type === 'key' || type === 'money') return `(${sql})::text`;
  if (type === 'status') return `(case when ${sql} then 'ACTIVE' else 'DRAFT' end)`;
  if (type === 'translations') return `nullif(${sql}, '{}')`;
  return type === 'time' ? milliseconds(sql) : sql;
}

export const and = (conditions: readonly string[]) => conditions.join(' and ') || 'true';
export const or = (conditions: readonly string[]) => `(${conditions.join(' or ') || 'false'})`;
export const distinct = (texts: readonly string[]) => [...new Set(texts)];
