import { missingPackages } from './servers/binaries.ts';

/** Says what was not run and how to get it. Under CI, anything not run fails the run. */
export const skipReporter = {
  onTestRunEnd(modules) {
    const skips = modules
      .map((module) => [module.relativeModuleId, [...module.children.allTests('skipped')].length])
      .filter(([, count]) => count > 0);
    const lines = skips.map(([file, count]) => `Not run: ${count} of the tests in ${file}`);
    if (missingPackages.length > 0) {
      lines.push(
        `Not installed: ${missingPackages.join(', ')}. To run every test, on Debian or Ubuntu:`,
        `  sudo apt-get install ${missingPackages.join(' ')}`,
      );
    }
    if (lines.length === 0) return;
    if (process.env.CI === 'true') {
      lines.push('With CI=true, every test must run.');
      process.exitCode = 1;
    }
    console.log(`${lines.join('\n')}\n`);
  },
};
