// A Stryker test runner. Jest loads every dependency again for each test file, which would cost
// seconds for each mutant. This one keeps them, and loads only the test files that cover the mutant.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
// In the sandbox. It outlives the runner's process, which Stryker replaces now and then.
const TESTS_FILE = 'mutation-tests.json';
const MIN_TIMEOUT_MS = 3000;
// Each surviving mutant runs every test that covers it. Leaving tests out can only lower the score.
const SLOWEST_TEST_MS = 150;
// Processor time, which a busy machine does not stretch.
const now = () => process.cpuUsage().user / 1000;
const stryker = (globalThis.__stryker__ ??= {});

class InProcessRunner {
  /** How many mutants of each source file each test file has killed. */
  kills = new Map();

  constructor(files) {
    this.files = files;
  }

  capabilities() {
    return { reloadEnvironment: true };
  }

  init() {
    Object.assign(this, require('./suite'), require('./load'));
    process.removeAllListeners('warning');
    this.loadSource();
  }

  loadSource() {
    this.loadAfresh('src/index.ts', ['src', 'decorators']);
  }

  async dryRun() {
    const { perTest } = (stryker.mutantCoverage ??= { static: {}, perTest: {} });
    this.tests = [];
    for (const fileName of this.files) {
      // The first pass warms the code, so that the second can tell which tests are slow.
      for (const isWarm of [false, true]) {
        stryker.currentTestId = fileName;
        for (const [at, test] of this.collect(fileName).entries()) {
          const id = (stryker.currentTestId = `${fileName}#${at}`);
          const begun = now();
          const error = await this.runTest(test, MIN_TIMEOUT_MS).catch((cause) => cause);
          const timeSpentMs = now() - begun;
          if (!isWarm) continue;
          if (error) console.log(`Left out, since it fails here: ${test.name}: ${error.message}`);
          // What loading the file runs, each of its tests depends on.
          if (error || timeSpentMs > SLOWEST_TEST_MS) delete perTest[id];
          else {
            perTest[id] = { ...perTest[fileName], ...perTest[id] };
            this.tests.push({ id, name: test.name, fileName, timeSpentMs, status: 0 });
          }
        }
        await this.cleanUp();
      }
      delete perTest[fileName];
    }
    writeFileSync(TESTS_FILE, JSON.stringify(this.tests));
    return { status: 'complete', tests: this.tests, mutantCoverage: stryker.mutantCoverage };
  }

  async mutantRun({ activeMutant, mutantActivation, hitLimit, testFilter, sandboxFileName }) {
    const activate = (id) => {
      Object.assign(stryker, { activeMutant: id, hitLimit: id && hitLimit, hitCount: 0 });
      if (mutantActivation === 'static') this.loadSource();
    };
    let nrOfTests = 0;
    try {
      activate(activeMutant.id);
      for (const { file, key, tests } of this.filesCovering(testFilter, sandboxFileName)) {
        nrOfTests += tests.length;
        const failure = await this.firstFailure(file, tests);
        if (!failure) continue;
        // A failure counts only if the same test passes without the mutant.
        activate(undefined);
        if (!(await this.firstFailure(file, [failure.test]))) {
          this.kills.set(key, (this.kills.get(key) ?? 0) + 1);
          const failureMessage = String(failure.error?.message).slice(0, 200);
          return { status: 'killed', killedBy: [failure.test.id], failureMessage, nrOfTests };
        }
        activate(activeMutant.id);
      }
      return { status: 'survived', nrOfTests };
    } catch (error) {
      return { status: 'error', errorMessage: `The source does not load: ${error.message}` };
    } finally {
      if (stryker.activeMutant) activate(undefined);
    }
  }

  async firstFailure(file, tests) {
    let [test] = tests;
    try {
      const loaded = this.collect(file);
      for (test of tests) {
        const at = test.id.slice(file.length + 1);
        await this.runTest(loaded[at], MIN_TIMEOUT_MS + 10 * test.timeSpentMs);
      }
    } catch (error) {
      return { test, error };
    } finally {
      await this.cleanUp();
    }
  }

  /** The test files that cover a mutant, likeliest killer first. */
  filesCovering(testFilter, source) {
    this.tests ??= JSON.parse(readFileSync(TESTS_FILE, 'utf8'));
    const ids = testFilter && new Set(testFilter);
    const covering = this.tests.filter(({ id }) => !ids || ids.has(id));
    const files = [...new Set(covering.map((test) => test.fileName))].map((file) => {
      const tests = covering.filter((test) => test.fileName === file);
      const key = `${source} ${file}`;
      const ms = tests.reduce((sum, test) => sum + test.timeSpentMs, 20);
      return { file, key, tests, rank: (tests.length * (1 + (this.kills.get(key) ?? 0))) / ms };
    });
    return files.sort((a, b) => b.rank - a.rank);
  }
}

const factory = (options) => new InProcessRunner(options.testRunnerFiles);
factory.inject = ['options'];

export const strykerPlugins = [{ kind: 'TestRunner', name: 'in-process', factory }];
export const strykerValidationSchema = { properties: { testRunnerFiles: { type: 'array' } } };
