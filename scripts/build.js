// Starts from nothing, so that the output of a deleted source file is never packed.
const { spawnSync } = require('node:child_process');
const { rmSync } = require('node:fs');

rmSync('dist', { recursive: true, force: true });
process.exitCode = spawnSync('tsc', { shell: true, stdio: 'inherit' }).status ?? 1;
