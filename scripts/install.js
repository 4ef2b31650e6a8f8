// Installs the dependencies of a folder (the root by default) if they are missing or older than its
// lockfile. This lets `npm start` and the test commands work on a bare clone, and after a pull.
const { execSync } = require('node:child_process');
const { statSync } = require('node:fs');
const path = require('node:path');

const folder = process.argv[2] ?? '.';
const changedAt = (file) =>
  statSync(path.join(folder, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt('node_modules/.package-lock.json') <= changedAt('package-lock.json')) {
  console.error(folder === '.' ? 'Installing dependencies…' : `Installing ${folder}…`);
  execSync('npm ci --include=dev --ignore-scripts --loglevel=error', {
    cwd: folder,
    stdio: ['ignore', 2, 2],
  });
}
