import { withEmbeddedSecret } from './embedded-directory.ts';
import type { Settings } from './settings.ts';

/** Settings under which tokens can be checked. `names` tells the reader what to set otherwise. */
export function withTokenKeys(given: Settings, names: string): Settings {
  const settings = withEmbeddedSecret(given);
  if (settings.jwtSecret || settings.jwksUrl) return settings;
  throw new Error(`Set ${names}, so that tokens can be checked.`);
}
