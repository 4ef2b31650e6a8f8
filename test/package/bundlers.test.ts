import { readFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import type { BuildOptions } from 'esbuild';
import webpack from 'webpack';
import { App, pinned } from '../support/app';

const SOURCE = `
import { Tool, ToolHost } from 'toolhost';
import { Exclude, Type } from 'class-transformer';
import { IsArray, IsInt, ValidateNested } from 'class-validator';

class User {
  name = 'Ada';
  @Exclude() password = 'secret';
}
class Team {
  @Type(() => User) rows = [{ name: 'Bob', password: 'secret' }];
  byId = new Map([['a', new User()]]);
  hasTypedInput = false;
}
class Page {
  @IsInt() size!: number;
}
class Query {
  @IsArray() @ValidateNested() @Type(() => Page) pages!: Page[];
}
class Tools {
  @Tool({ description: 'Finds a team.', input: Query })
  findTeam(query: Query): Team {
    return Object.assign(new Team(), { hasTypedInput: query.pages[0] instanceof Page });
  }
}

async function main() {
  const host = new ToolHost([new Tools()]);
  const call = { type: 'tool_use', id: 'toolu_1', name: 'find_team', input: { pages: [{ size: 1 }] } } as const;
  const isRuleInSchema = JSON.stringify(host.tools()).includes('"integer"');
  return [(await host.dispatch(call)).content, isRuleInSchema].join(' ');
}
main().then(console.log, (error) => console.log(error.name, error.message));
`;

const TSCONFIG = {
  compilerOptions: {
    strict: true,
    skipLibCheck: true,
    target: 'es2022',
    module: 'esnext',
    moduleResolution: 'bundler',
    types: ['node'],
    outDir: 'out',
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
  },
  files: ['app.ts'],
};

const SHOWN = '{"rows":[{"name":"Bob"}],"byId":{"a":{"name":"Ada"}},"hasTypedInput":true} true\n';
const REFUSED = /^ToolDefinitionError .*its metadata cannot be seen/s;

let app: App;

beforeAll(async () => {
  app = new App();
  app.write({ 'app.ts': SOURCE, 'tsconfig.json': JSON.stringify(TSCONFIG) });
  const peers = ['@anthropic-ai/sdk', 'class-transformer', 'class-validator', '@types/node'];
  await app.install(await app.pack(), ...peers.map(pinned));
  await app.compile();
}, 300_000);

afterAll(() => app.remove());

/** Runs a bundle from a folder with no node_modules to fall back on. */
async function runAlone(code: string) {
  const elsewhere = new App();
  try {
    elsewhere.write({ 'bundle.js': code });
    return await elsewhere.run(process.execPath, ['bundle.js']);
  } finally {
    elsewhere.remove();
  }
}

async function esbuilt(options: BuildOptions) {
  const { warnings, outputFiles, metafile } = await build({
    ...options,
    absWorkingDir: app.dir,
    bundle: true,
    minify: true,
    platform: 'node',
    write: false,
    metafile: true,
    logLevel: 'silent',
  });
  expect(warnings).toEqual([]);
  return { printed: await runAlone(outputFiles[0]!.text), files: Object.keys(metafile.inputs) };
}

async function webpacked() {
  const compiler = webpack({
    mode: 'production',
    target: 'node',
    context: app.dir,
    entry: './out/app.js',
    output: { path: path.join(app.dir, 'dist') },
  });
  const stats = await new Promise<webpack.Stats>((done, fail) =>
    compiler.run((error, result) => compiler.close(() => (error ? fail(error) : done(result!)))),
  );
  const { errors, warnings } = stats.toJson({ all: false, errors: true, warnings: true });
  expect({ errors, warnings }).toEqual({ errors: [], warnings: [] });
  return runAlone(readFileSync(path.join(app.dir, 'dist/main.js'), 'utf8'));
}

describe('@Exclude and @Type hold, with no bundler warning', () => {
  test.each([
    ['module-first, from TypeScript', 'app.ts', ['module', 'main'], 'esm5'],
    ["module-first, from tsc's output", 'out/app.js', ['module', 'main'], 'esm5'],
    ['main-first', 'out/app.js', ['main', 'module'], 'cjs'],
  ])('minified by esbuild, %s', async (_, entry, mainFields, folder) => {
    const { printed, files } = await esbuilt({ entryPoints: [entry], mainFields });
    expect(files).toContain(`node_modules/class-transformer/${folder}/index.js`);
    expect(printed).toBe(SHOWN);
  });

  test('minified by webpack', async () => {
    expect(await webpacked()).toBe(SHOWN);
  }, 180_000);
});

test("building the host throws if the bundle has a build whose metadata can't be seen", async () => {
  const options = { entryPoints: ['out/app.js'], mainFields: ['es2015', 'module', 'main'] };
  expect((await esbuilt(options)).printed).toMatch(REFUSED);
});
