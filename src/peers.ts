// npm enforces the range of an optional peer even in an app that never imports the entry point which
// needs it. So package.json accepts any version, and each entry point checks its own peers as it loads.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

/** Throws if one of an entry point's peers is installed at a version before `oldest`, such as "1.28". */
export function checkPeers(entryPoint: string, peers: readonly string[], oldest: string): void {
  // A bundle may have no file name, and no packages beside it.
  if (typeof __filename !== 'string' || !path.isAbsolute(__filename)) return;
  for (const name of peers) {
    // The file is read directly, because a package need not export its package.json.
    const folders = createRequire(__filename).resolve.paths(name) ?? [];
    const file = folders.map((folder) => path.join(folder, name, 'package.json')).find(existsSync);
    if (!file) continue;
    const { version } = JSON.parse(readFileSync(file, 'utf8')) as { version?: string };
    if (version && version.localeCompare(oldest, 'en', { numeric: true }) < 0) {
      throw new Error(
        `${entryPoint} needs ${name} ${oldest} or later, and ${version} is installed. Upgrade ${name}.`,
      );
    }
  }
}
