// A scope names a piece of one tenant's data. Copies depend on scopes, and the change log says which have
// changed. Triggers and fills are generated with these prefixes, so each scope is spelled here alone.

/** What a list can depend on. `member` is which products there are, in which categories and of what age. */
export type ListAspect = 'member' | 'price' | 'stock' | 'name' | 'attribute' | 'slug';

export const scopePrefixes = {
  key: 'key:',
  /** Which product a variant's key belongs to. */
  variant: 'variant:',
  slug: 'slug:',
  /** The rows of a joined table that have some value in their join columns. */
  rows: 'rows:',
  /** Only in the log. There follow an aspect, then its row's categories as JSON if the row holds them. */
  lists: 'lists:',
} as const;

export const keyScope = (key: string) => scopePrefixes.key + key;
export const variantScope = (key: string) => scopePrefixes.variant + key;
export const slugScope = (slug: string) => scopePrefixes.slug + slug;

export function keyOfScope(scope: string): string | undefined {
  return scope.startsWith(scopePrefixes.key) ? scope.slice(scopePrefixes.key.length) : undefined;
}

/** The key of the product or variant that a scope is about. */
export function namedKeyOf(scope: string): string | undefined {
  return scope.startsWith(scopePrefixes.variant)
    ? scope.slice(scopePrefixes.variant.length)
    : keyOfScope(scope);
}

const inCategory = (aspect: string, category: string) => `${aspect} in ${category}`;
const inUnknownCategory = (aspect: string) => `${aspect} anywhere`;

/** The scopes of a list over some categories, or over all when null. */
export function listScopes(aspects: readonly ListAspect[], categories: readonly string[] | null): string[] {
  if (!categories) return [...aspects];
  return aspects.flatMap((aspect) => [
    inUnknownCategory(aspect),
    ...categories.map((category) => inCategory(aspect, category)),
  ]);
}

/** The scopes that a row of the log stands for. A change in a category is also one to the lists over all. */
export function changedScopes(logged: readonly string[]): string[] {
  const scopes = new Set<string>();
  for (const scope of logged) {
    if (!scope.startsWith(scopePrefixes.lists)) {
      scopes.add(scope);
      continue;
    }
    const [, aspect = '', json] = /^(\w+)(.*)$/s.exec(scope.slice(scopePrefixes.lists.length)) ?? [];
    scopes.add(aspect);
    if (!json) scopes.add(inUnknownCategory(aspect));
    for (const category of JSON.parse(json || '[]') as (string | null)[]) {
      if (category !== null) scopes.add(inCategory(aspect, category));
    }
  }
  return [...scopes];
}
