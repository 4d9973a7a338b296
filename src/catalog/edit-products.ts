import { Refusal } from '../domain/errors.ts';
import { isStorable } from '../domain/keys.ts';
import { enforceLength, enforceLimit, limits } from '../domain/limits.ts';
import { canonicalLocale, localeProblem } from '../domain/locale.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import { deleteRows, type ProductPatch, upsertRows } from '../postgres/catalog/writes.ts';
import { holdTenant } from '../postgres/tenants.ts';
import { InputCheck, lookupKey, type ProductsResult } from './input-check.ts';
import type { Writing } from './writing.ts';

type Text = string | null | undefined;

/** An undefined field stays as it is, and null clears it. */
export interface ProductInput {
  readonly key: string;
  readonly name?: Text;
  readonly slug?: Text;
  readonly description?: Text;
  readonly imageUrl?: Text;
  readonly category?: Text;
  readonly inStock?: boolean | null;
  readonly price?: Text;
  readonly translations?: readonly { locale: string; name?: Text; description?: Text }[] | null;
}

function assertEditable(tenant: Tenant, rows: number): void {
  if (!tenant.source.isBuiltIn) {
    throw new Refusal(
      'FORBIDDEN',
      'This catalog is an attached table: its products cannot be created or deleted.',
    );
  }
  enforceLimit(rows, limits.mutationRows, 'rows in a mutation');
}

function toPatch(input: ProductInput, index: number, check: InputCheck): ProductPatch {
  const text = (value: Text, ...field: (string | number)[]) => {
    if (value && !isStorable(value)) {
      check.fail(
        'INVALID_VALUE',
        ['products', index, ...field],
        'Text cannot hold a NUL or a lone surrogate.',
      );
    }
    return value;
  };
  enforceLength(input.slug ?? '', limits.labelCharacters, 'a slug');
  enforceLength(input.category ?? '', limits.labelCharacters, 'a category');

  const patch: ProductPatch = {
    name: text(input.name, 'name'),
    slug: text(input.slug, 'slug'),
    description: text(input.description, 'description'),
    image_url: text(input.imageUrl, 'imageUrl'),
    category: text(input.category, 'category'),
    in_stock: input.inStock,
    price_minor: input.price == null ? input.price : check.minor(input.price, ['products', index, 'price']),
    names: {},
    descriptions: {},
  };
  for (const [place, translation] of (input.translations ?? []).entries()) {
    const problem = localeProblem(translation.locale);
    if (problem) {
      check.fail('INVALID_VALUE', ['products', index, 'translations', place, 'locale'], problem);
      continue;
    }
    const locale = canonicalLocale(translation.locale);
    const name = text(translation.name, 'translations', place, 'name');
    const description = text(translation.description, 'translations', place, 'description');
    if (name !== undefined) patch.names[locale] = name;
    if (description !== undefined) patch.descriptions[locale] = description;
  }
  return patch;
}

export async function upsertProducts(
  tenant: Tenant,
  writing: Writing,
  inputs: readonly ProductInput[],
): Promise<ProductsResult> {
  assertEditable(tenant, inputs.length);
  const check = new InputCheck(tenant);
  const patches = new Map(
    inputs.map((input, index) => [
      check.distinctKey(input.key, ['products', index, 'key'], 'INVALID_VALUE'),
      toPatch(input, index, check),
    ]),
  );
  if (check.rejection) return check.rejection;
  const locales = new Set([
    ...tenant.locales,
    ...[...patches.values()].flatMap(({ names }) => Object.keys(names)),
  ]);
  if (locales.size > tenant.locales.length)
    enforceLimit(locales.size, limits.tenantLocales, 'locales in a tenant');

  const stored = await writing.commit(async (query) => {
    await holdTenant(query, tenant.id);
    return upsertRows(query, tenant, patches);
  });
  const keys = [...patches.keys()];
  writing.wrote(keys);
  const byKey = new Map(stored.map((product) => [product.key, product]));
  const products = keys.flatMap((key) => byKey.get(key) ?? []);
  return { products, userErrors: [], replayed: false };
}

/** Gives the keys that existed. Deleting what is already gone is no error, so that a retry is safe. */
export async function deleteProducts(
  tenant: Tenant,
  writing: Writing,
  keys: readonly string[],
): Promise<string[]> {
  assertEditable(tenant, keys.length);
  const possible = keys.flatMap((key) => lookupKey(tenant, key) ?? []);
  const deleted = await writing.commit((query) => deleteRows(query, tenant.id, possible));
  writing.wrote(deleted);
  return deleted;
}
