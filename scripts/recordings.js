// jest would take the folder for a test-name filter, so it travels in the environment.
const { existsSync } = require('node:fs');
const path = require('node:path');

const [folder = ''] = process.argv.slice(2);
process.env.RECORDINGS = path.resolve(process.env.INIT_CWD ?? '.', folder);

if (existsSync(path.join(process.env.RECORDINGS, 'conversations.jsonl'))) {
  void require('jest').run(['--selectProjects', 'recordings']);
} else {
  console.error(`There is no conversations.jsonl in ${process.env.RECORDINGS}.`);
  console.error('Usage: npm run test:recordings -- <folder that holds conversations.jsonl>');
  process.exitCode = 1;
}
