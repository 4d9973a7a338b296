import { quoted, Refusal } from './errors.ts';

/** Texts by canonical locale tag. */
export type Translations = Readonly<Record<string, string>>;

export function localeProblem(tag: string): string | undefined {
  const isLocale = tag.length <= 35 && /^[a-z]{2,3}([-_][a-z\d]{1,8})*$/i.test(tag);
  return isLocale ? undefined : `${quoted(tag)} is not a locale such as "ar" or "ar-EG".`;
}

/** Tags are stored and compared in lower case with hyphens: `ar_EG` is `ar-eg`. */
export function canonicalLocale(tag: string): string {
  const problem = localeProblem(tag);
  if (problem) throw new Refusal('BAD_USER_INPUT', problem);
  return tag.toLowerCase().replaceAll('_', '-');
}

/** The tags to try for a locale, most specific first: `ar-eg`, then `ar`. */
export function fallbackChain(tag: string): string[] {
  const parts = canonicalLocale(tag).split('-');
  return parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join('-'));
}

export function translate(
  translations: Translations | null,
  chain: readonly string[],
  fallback: string | null,
): string | null {
  for (const tag of chain) {
    const text = translations?.[tag];
    if (text !== undefined) return text;
  }
  return fallback;
}
