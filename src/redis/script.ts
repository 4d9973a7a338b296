import { hash } from 'node:crypto';
import type { Commands } from './clients.ts';

type Run<Reply> = (
  commands: Commands,
  keys: readonly string[],
  args: readonly (string | number)[],
) => Promise<Reply>;

/** A Lua script. ioredis sends its text once for each connection, and its digest from then on. */
export function script<Reply>(lua: string): Run<Reply> {
  const name = `script${hash('sha1', lua)}`;
  return (commands, keys, args) => {
    if (!(name in commands)) commands.defineCommand(name, { lua });
    return Reflect.get(commands, name).call(commands, keys.length, keys, args);
  };
}
