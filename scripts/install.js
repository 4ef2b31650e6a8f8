// Lets `npm start` and `npm test` work on a bare clone, and after a pull that changes the lockfile.
const { execSync } = require('node:child_process');
const { statSync } = require('node:fs');

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt('node_modules/.package-lock.json') <= changedAt('package-lock.json')) {
  console.error('Installing dependencies…');
  execSync('npm ci --include=dev --ignore-scripts --loglevel=error', { stdio: ['ignore', 2, 2] });
}
