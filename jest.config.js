const ownSuites = ['recordings', 'package', 'integrations', 'libraries', 'services'];
// They need nothing that `npm test` lacks, but would double its time.
const slowFiles = [
  'bench',
  'conversations/inspector',
  'conversations/long-chats',
  'conversations/recovery',
  'input/properties',
  'input/repair/limits',
  'live/scripted',
  'output/properties',
  'run/property/property',
  'run/recovery/size',
].map((name) => `<rootDir>/test/${name}.test.ts`);

function project(displayName, testMatch, testPathIgnorePatterns = []) {
  return {
    displayName,
    testMatch,
    testPathIgnorePatterns,
    roots: ['src', 'decorators', 'test', 'examples'].map((folder) => `<rootDir>/${folder}`),
    transform: { '\\.ts$': ['ts-jest', { tsconfig: '<rootDir>/test/tsconfig.json' }] },
    moduleNameMapper: {
      '^toolhost$': '<rootDir>/src/index.ts',
      '^toolhost/testing$': '<rootDir>/src/testing/index.ts',
      '^toolhost/([\\w/-]+)$': '<rootDir>/src/integrations/$1/index.ts',
    },
  };
}

module.exports = {
  testTimeout: 60_000,
  // Jest's default leaves a core idle, which is half of a small machine.
  maxWorkers: '100%',
  projects: [
    project(
      'unit',
      ['<rootDir>/(test|examples)/**/*.test.ts'],
      [
        ...ownSuites.map((suite) => `<rootDir>/test/${suite}/`),
        '<rootDir>/examples/support-desk/',
        ...slowFiles,
      ],
    ),
    project('slow', slowFiles),
    ...ownSuites.map((suite) => project(suite, [`<rootDir>/test/${suite}/**/*.test.ts`])),
  ],
};
