const { execSync, spawnSync } = require('node:child_process');
const { existsSync, readdirSync } = require('node:fs');

const [name, ...args] = process.argv.slice(2);
const isPackage = (example) => existsSync(`examples/${example}/package.json`);
const names = readdirSync('examples')
  .filter(
    (entry) => entry.endsWith('.ts') || existsSync(`examples/${entry}/main.ts`) || isPackage(entry),
  )
  .map((entry) => entry.replace(/(\.test)?\.ts$/, ''));

function commandFor(example) {
  const test = `examples/${example}.test.ts`;
  if (existsSync(test)) return [require.resolve('jest/bin/jest'), '--verbose', test];
  if (isPackage(example)) return [`examples/${example}`, ...args];
  const isFolder = existsSync(`examples/${example}/main.ts`);
  return [`build/examples/${example}${isFolder ? '/main' : ''}.js`, ...args];
}

if (names.includes(name)) {
  // An example with its own package.json is installed and built only when it is asked for.
  if (isPackage(name)) {
    execSync(`node scripts/install.js examples/${name}`, { stdio: 'inherit' });
    execSync('npm run --silent build', { cwd: `examples/${name}`, stdio: 'inherit' });
  }
  process.exitCode =
    spawnSync(process.execPath, commandFor(name), { stdio: 'inherit' }).status ?? 1;
} else {
  console.error(`Usage: npm run example <name> [-- --live]\nThe examples: ${names.join(', ')}`);
  process.exitCode = 1;
}
