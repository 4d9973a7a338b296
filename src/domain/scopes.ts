/** What a list can depend on, besides which products are in its categories. */
export type ListAspect = 'member' | 'price' | 'stock' | 'name';

const keyPrefix = 'key:';

export function keyScope(key: string): string {
  return keyPrefix + key;
}

export function keyOfScope(scope: string): string | undefined {
  return scope.startsWith(keyPrefix) ? scope.slice(keyPrefix.length) : undefined;
}

export function slugScope(slug: string): string {
  return `slug:${slug}`;
}

/** The scopes of a list over some categories, or over all when null. The log spells them the same way. */
export function listScopes(aspects: readonly ListAspect[], categories: readonly string[] | null): string[] {
  return aspects.flatMap((aspect) => categories?.map((category) => `${aspect}:${category}`) ?? aspect);
}

/** A change within a category is also a change to the lists over all categories. */
export function changedListScopes(logged: readonly string[]): string[] {
  return [...logged, ...new Set(logged.map((scope) => scope.slice(0, scope.indexOf(':'))))];
}
