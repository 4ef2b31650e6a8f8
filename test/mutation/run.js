// Runs StrykerJS on one area of the source, or on each in turn. See CONTRIBUTING.md.
const path = require('node:path');
const { parseArgs } = require('node:util');
const { globSync } = require('glob');

/** Each folder of `src` that is mutated, with the test files that are expected to notice. */
const AREAS = {
  // The property tests are left out: each surviving mutant would run them all.
  call: [
    'test/{run,host,conversations}/**/!(property).test.ts',
    'test/{input/review,output/async,output/errors,integrations/otel}.test.ts',
  ],
  run: ['test/run/**/!(property).test.ts', 'test/{conversations/*,host/respond}.test.ts'],
  upgrade: [
    'test/{releases,run,run/effects,run/guarantees}/*.test.ts',
    'test/input/review.test.ts',
  ],
  'output/policy': [
    'test/output/**/!(properties).test.ts',
    'test/libraries/results/!(secrets).test.ts',
  ],
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    concurrency: { type: 'string', default: '1' },
    force: { type: 'boolean', default: false },
  },
});

/** `target` is an area, or a file in one, with or without a range of lines. */
function optionsFor(target) {
  const area = Object.keys(AREAS).find((name) => `${target}/`.startsWith(`${name}/`));
  if (!area) throw new Error(`${target} is not in ${Object.keys(AREAS).join(', ')}.`);
  const reports = `build/mutation/${area.replace('/', '-')}`;
  return {
    mutate: [target === area ? `src/${area}/**/*.ts` : `src/${target}`],
    plugins: [path.join(__dirname, 'test-runner.mjs')],
    testRunner: 'in-process',
    testRunnerFiles: globSync(AREAS[area]).sort(),
    coverageAnalysis: 'perTest',
    concurrency: Number(values.concurrency),
    // class-validator keeps every class that a test declared, so the process is replaced before it grows slow.
    maxTestRunnerReuse: 150,
    timeoutMS: 30_000,
    dryRunTimeoutMinutes: 20,
    disableTypeChecks: false,
    // The transform is given its own tsconfig, and Stryker would need TypeScript's API to read one.
    tsconfigFile: 'none',
    ignorePatterns: ['/build'],
    tempDirName: `${reports}/tmp`,
    cleanTempDir: 'always',
    incremental: true,
    incrementalFile: `${reports}/incremental.json`,
    force: values.force,
    reporters: ['clear-text', 'progress-append-only', 'html', 'event-recorder'],
    // A file for each mutant as it ends, so that a long run can be read before it is over.
    eventReporter: { baseDir: `${reports}/events` },
    clearTextReporter: { allowColor: false, logTests: false, reportTests: false },
    htmlReporter: { fileName: `${reports}/report.html` },
    thresholds: { high: 95, low: 85, break: 85 },
  };
}

async function main() {
  const { Stryker } = await import('@stryker-mutator/core');
  const targets = positionals.length > 0 ? positionals : Object.keys(AREAS);
  for (const options of targets.map((target) => optionsFor(target.replace(/^src\/|\/$/g, ''))))
    await new Stryker(options).runMutationTest();
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
