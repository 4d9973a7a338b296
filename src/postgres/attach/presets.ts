import { readFile } from 'node:fs/promises';

export const presets = ['vendure', 'medusa'] as const;

/** The text of a mapping file that ships with the package. */
export function presetText(name: (typeof presets)[number]): Promise<string> {
  return readFile(new URL(`../../../schema/presets/${name}.json`, import.meta.url), 'utf8');
}
