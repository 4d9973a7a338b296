import { globSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

/** From the top down. A folder imports from its own row and the rows below, and never in a circle. */
const layers = [
  ['cli'],
  ['app'],
  ['http', 'admin'],
  ['fast-lane'],
  ['graphql', 'files'],
  ['catalog', 'views', 'auth'],
  ['postgres', 'redis'],
  ['cache', 'freshness', 'guard', 'tracing'],
  ['domain'],
];

const drivers = {
  postgres: /^(pg($|[-/])|@electric-sql\/)/,
  redis: /^((keyv|ioredis|redis)($|\/)|@keyv\/|@redis\/)/,
};

const rowOf = (folder) => layers.findIndex((row) => row.includes(folder));
const folderOf = (file) => file.split('/')[1];

function importsOf([file, text]) {
  return [...text.matchAll(/\b(?:from|import|require)\s*\(?\s*['"]([^'"\s]+)['"]/g)].map(([, name]) => {
    const target = name.startsWith('.') ? posix.join(posix.dirname(file), name) : undefined;
    return { file, name, target, from: folderOf(file), to: target && folderOf(target) };
  });
}

/** Circles of files, each as its path. Imports of types and late imports count too. */
function circles(imports) {
  const byFile = Map.groupBy(imports, ({ file }) => file);
  const visited = new Set();
  function visit(file, path) {
    if (path.includes(file)) return [[...path.slice(path.indexOf(file)), file].join(' imports ')];
    if (visited.has(file)) return [];
    visited.add(file);
    return (byFile.get(file) ?? []).flatMap(({ target }) => visit(target, [...path, file]));
  }
  return [...byFile.keys()].flatMap((file) => visit(file, []));
}

function violations(sources) {
  const imports = Object.entries(sources).flatMap(importsOf);
  const crossings = imports.filter(({ from, to }) => rowOf(to) >= 0 && to !== from);
  const sideways = crossings.filter(({ from, to }) => rowOf(to) === rowOf(from));
  const reaches = (from, to, seen = []) =>
    from === to ||
    (!seen.includes(from) &&
      sideways.some((step) => step.from === from && reaches(step.to, to, [...seen, from])));
  return [
    ...Object.keys(sources)
      .filter((file) => rowOf(folderOf(file)) < 0)
      .map((file) => `${file} is in no layer`),
    ...crossings
      .filter(({ from, to }) => rowOf(to) < rowOf(from))
      .map(({ file, to }) => `${file} imports upward from ${to}`),
    ...sideways.filter(({ from, to }) => reaches(to, from)).map(({ file, to }) => `${file} circles by ${to}`),
    ...circles(imports),
    ...imports
      .filter(({ from, name }) =>
        Object.entries(drivers).some(([home, is]) => is.test(name) && from !== home),
      )
      .map(({ file, name }) => `${file} uses the driver ${name}`),
  ];
}

test('imports point down the layers, and each driver stays in its folder', () => {
  const cwd = new URL('../', import.meta.url);
  const files = globSync('src/**/*.ts', { cwd });
  expect(files).toContain('src/domain/money.ts');
  const sources = files.map((file) => [file, readFileSync(new URL(file, cwd), 'utf8')]);
  expect(violations(Object.fromEntries(sources))).toEqual([]);
});

test('the layer check reports each kind of breach', () => {
  expect(
    violations({
      'src/misc/a.ts': '',
      'src/cache/b.ts': "import type { X } from '../http/x.ts';\nimport '../guard/c.ts';",
      'src/guard/c.ts': "export * from '../cache/b.ts';",
      'src/cli/d.ts': "const pg = await import('pg');\nimport { y } from '../domain/y.ts';",
      'src/app/e.ts': "await import('./f.ts');",
      'src/app/f.ts': "import type { E } from './e.ts';",
    }),
  ).toEqual([
    'src/misc/a.ts is in no layer',
    'src/cache/b.ts imports upward from http',
    'src/cache/b.ts circles by guard',
    'src/guard/c.ts circles by cache',
    'src/cache/b.ts imports src/guard/c.ts imports src/cache/b.ts',
    'src/app/e.ts imports src/app/f.ts imports src/app/e.ts',
    'src/cli/d.ts uses the driver pg',
  ]);
});
