import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

/** Call it at the top of a test file. It gives a maker of empty folders, which go when the file's tests end. */
export function temporaryFolders() {
  let root: string | undefined;
  afterAll(() => root && rmSync(root, { recursive: true, force: true, maxRetries: 10 }));
  return () => {
    root ??= realpathSync(mkdtempSync(join(tmpdir(), 'shelfgate-test-')));
    return mkdtempSync(join(root, 'folder-'));
  };
}
