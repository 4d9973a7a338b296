import { commands, files, shop, stocking, upgrade } from './commands.ts';
import { reads } from './reads.ts';
import { writes } from './writes.ts';

const untimed = stocking.map(({ run }) => ({ run }));

/** Each group's steps run in order on a database of its own. */
export const groups = {
  reads: [...untimed, ...reads],
  writes: [...untimed, ...writes],
  commands: [...stocking, ...commands],
  files,
  upgrade,
  shop,
};
