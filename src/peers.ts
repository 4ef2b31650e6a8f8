// npm enforces the range of an optional peer even in an app that never imports the entry point which
// needs it. So package.json accepts any version, and each entry point checks its own peers as it loads.
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';

/** Throws if one of an entry point's peers is installed at a version before `oldest`, such as "1.28". */
export function checkPeers(entryPoint: string, peers: readonly string[], oldest: string): void {
  // A bundle may have no folder, and no packages beside it.
  if (typeof __dirname !== 'string') return;
  for (const name of peers) {
    const version = installedVersion(name, __dirname);
    if (version && rank(version) < rank(oldest)) {
      throw new Error(
        `${entryPoint} needs ${name} ${oldest} or later, and ${version} is installed. Upgrade ${name}.`,
      );
    }
  }
}

function rank(version: string): number {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return major * 1e6 + minor;
}

// Not `require`: a package need not export its package.json, and bundlers warn of a computed name.
function installedVersion(name: string, folder: string): string | undefined {
  const file = path.join(folder, 'node_modules', name, 'package.json');
  if (existsSync(file))
    return (JSON.parse(readFileSync(file, 'utf8')) as { version?: string }).version;
  const parent = path.dirname(folder);
  return parent === folder ? undefined : installedVersion(name, parent);
}
