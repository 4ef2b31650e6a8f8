// Lets `npm start` and `npm test` work on a bare clone.
const { execSync } = require('node:child_process');
const { existsSync } = require('node:fs');

if (!existsSync('node_modules/.package-lock.json')) {
  console.error('Installing dependencies (once)…');
  execSync('npm ci --include=dev --ignore-scripts --loglevel=error', { stdio: ['ignore', 2, 2] });
}
