import { quoted, Refusal } from './errors.ts';
import { canonicalLocale, localeProblem } from './locale.ts';

/** A field and what follows its colon: `price`, `name:ar` or `attribute:brand`. */
export interface FieldRef {
  readonly field: string;
  /** A locale is in its canonical spelling. */
  readonly qualifier?: string;
}

/** Names of fields and headers match whatever their case, spaces, dashes and underscores. */
export function foldName(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll(/[\s_\p{Cf}-]/gu, '');
}

/** `forms` are the fields as the help shows them: `price`, `name:LOCALE`, `attribute:NAME`. */
export function fieldNamed(written: string, forms: readonly string[]): FieldRef | undefined {
  const [, base = '', rest] = /^([^:]*)(?::(.*))?$/s.exec(written) ?? [];
  const folded = foldName(base);
  const qualifier = rest?.trim();
  for (const form of forms) {
    const [field = '', kind] = form.split(':');
    if (field.toLowerCase() !== folded) continue;
    if (kind === undefined && qualifier === undefined) return { field };
    if (kind === undefined || !qualifier) continue;
    if (kind !== 'LOCALE') return { field, qualifier };
    if (!localeProblem(qualifier)) return { field, qualifier: canonicalLocale(qualifier) };
  }
  return undefined;
}

export function spellField({ field, qualifier }: FieldRef): string {
  return qualifier === undefined ? field : `${field}:${qualifier}`;
}

/** Reads the FIELD=COLUMN pairs of `--column`. A pair's column may be empty. */
export function parseColumnFlags(
  flags: readonly string[],
  forms: readonly string[],
): (FieldRef & { readonly column: string })[] {
  const named = new Set<string>();
  return flags.map((flag) => {
    const [, written = '', column = ''] = /^([^=]*)=(.*)$/s.exec(flag) ?? [];
    const field = fieldNamed(written, forms);
    if (!field) {
      throw new Refusal(
        'BAD_USER_INPUT',
        `--column ${quoted(flag)} is not FIELD=COLUMN. The fields are ${forms.join(', ')}.`,
      );
    }
    if (named.has(spellField(field))) {
      throw new Refusal('BAD_USER_INPUT', `--column ${quoted(flag)} maps a field that is already mapped.`);
    }
    named.add(spellField(field));
    return { ...field, column };
  });
}
