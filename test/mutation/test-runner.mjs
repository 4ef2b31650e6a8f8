// Stryker's Jest runner loads every test file for every mutant, and loading is most of the cost.
// This wrapper loads only the files that cover the mutant, likeliest killer first, until one fails.
import { readFileSync, writeFileSync } from 'node:fs';
import { strykerPlugins as jestPlugins } from '@stryker-mutator/jest-runner';

export { strykerValidationSchema } from '@stryker-mutator/jest-runner';

// In the sandbox. It outlives the runner's process, which Stryker replaces now and then.
const TESTS_FILE = 'mutation-tests.json';
const LOAD_MS = 500;
const MIN_TIMEOUT_MS = 5000;

class JestByFile {
  /** How many mutants of each source file each test file has killed. */
  kills = new Map();

  constructor(jest) {
    this.jest = jest;
  }

  capabilities() {
    return this.jest.capabilities();
  }

  init() {
    return this.jest.init();
  }

  async dryRun(options) {
    const result = await this.jest.dryRun(options);
    writeFileSync(TESTS_FILE, JSON.stringify(result.tests ?? []));
    return result;
  }

  async mutantRun(options) {
    let nrOfTests = 0;
    for (const { file, key, tests } of this.filesCovering(options)) {
      const testTimeout = MIN_TIMEOUT_MS + 5 * Math.max(...tests.map((test) => test.timeSpentMs));
      this.jest.jestConfig = { ...this.jest.jestConfig, testMatch: [file], testTimeout };
      const result = await this.jest.mutantRun({
        ...options,
        testFilter: tests.map(({ id }) => id),
      });
      if (result.status !== 'survived') {
        this.kills.set(key, (this.kills.get(key) ?? 0) + 1);
        return result;
      }
      nrOfTests += result.nrOfTests;
    }
    return { status: 'survived', nrOfTests };
  }

  filesCovering({ testFilter, sandboxFileName }) {
    this.tests ??= JSON.parse(readFileSync(TESTS_FILE, 'utf8'));
    const ids = testFilter && new Set(testFilter);
    const covering = this.tests.filter(({ id }) => !ids || ids.has(id));
    const files = [...new Set(covering.map((test) => test.fileName))].map((file) => {
      const tests = covering.filter((test) => test.fileName === file);
      const key = `${sandboxFileName} ${file}`;
      const ms = tests.reduce((sum, test) => sum + test.timeSpentMs, LOAD_MS);
      return { file, key, tests, rank: (tests.length * (1 + (this.kills.get(key) ?? 0))) / ms };
    });
    return files.sort((a, b) => b.rank - a.rank);
  }
}

const [{ kind, factory: createJest }] = jestPlugins;
const factory = Object.assign((injector) => new JestByFile(createJest(injector)), {
  inject: createJest.inject,
});

export const strykerPlugins = [{ kind, name: 'jest-by-file', factory }];
