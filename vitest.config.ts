import { defineConfig } from 'vitest/config';
import { skipReporter } from './test/support/skip-reporter.ts';

export default defineConfig({
  // Without this, tests and their dependencies load two copies of graphql, whose errors differ by class.
  ssr: { resolve: { conditions: ['node', 'module-sync'] } },
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/bench/**', '**/node_modules/**'],
    globalSetup: 'test/support/global-setup.ts',
    reporters: ['default', skipReporter],
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
});
