import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { skipReporter } from './test/support/skip-reporter.ts';

/** In a fresh clone Vitest starts the largest files first, and the freshness tests are small but take longest. */
class FreshnessFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isLong = ({ moduleId }: TestSpecification) => Number(moduleId.includes('/test/freshness/'));
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

export default defineConfig({
  // Without this, tests and their dependencies load two copies of graphql, whose errors differ by class.
  ssr: { resolve: { conditions: ['node', 'module-sync'] } },
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/bench/**', '**/node_modules/**'],
    globalSetup: 'test/support/global-setup.ts',
    reporters: ['default', skipReporter],
    sequence: { sequencer: FreshnessFirst },
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
});
