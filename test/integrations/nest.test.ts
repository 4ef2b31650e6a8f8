import { cpSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { App, COMPILER_OPTIONS, pinned } from '../support/app';
import { runExample } from '../support/processes';

const MASKED = 'Error: The tool failed because of an internal error.';
const INSTALL_TIMEOUT_MS = 600_000;
const compilerOptions = { ...COMPILER_OPTIONS, rootDir: '.', outDir: 'out' };

describe.each([10, 11, 12])('Nest %i', (major) => {
  let app: App;
  beforeAll(async () => {
    app = new App();
    await app.install(
      await app.pack(),
      ...['common', 'core', 'platform-express', 'platform-fastify'].map(
        (name) => `@nestjs/${name}@${major}`,
      ),
      `@nestjs/swagger@${major === 10 ? 7 : major}`,
      '@nestjs/throttler@6',
      `@fastify/rate-limit@${major === 10 ? 9 : 11}`,
      'zod3@npm:zod@3.24',
      ...['rxjs', '@types/node', 'fast-check', 'zod'].map(pinned),
    );
    const manifest = path.join(app.dir, 'node_modules/@nestjs/core/package.json');
    expect(parseInt(JSON.parse(readFileSync(manifest, 'utf8')).version)).toBe(major);
  }, INSTALL_TIMEOUT_MS);
  afterAll(() => app.remove());

  test('loads while an import of Nest is under way', async () => {
    const script = `Promise.all([import('@nestjs/core'), import('toolhost/nestjs')])
      .then(([, { ToolHostModule }]) => console.log(ToolHostModule.forRoot().module.name))`;
    expect(await app.run(process.execPath, ['-e', script])).toBe('ToolHostModule\n');
  });

  describe.each(['commonjs', 'module'])('in a %s app', (type) => {
    const scenario = async (name: string) =>
      JSON.parse(await app.run(process.execPath, [`${type}/out/main.js`, name]));

    beforeAll(async () => {
      cpSync(path.join(__dirname, 'nest-app'), path.join(app.dir, type), { recursive: true });
      app.write({
        [`${type}/package.json`]: JSON.stringify({ type }),
        [`${type}/tsconfig.json`]: JSON.stringify({ compilerOptions }),
      });
      await app.compile('-p', type);
    }, INSTALL_TIMEOUT_MS);

    // Each is a file of node:test, whose report is in the error if it fails.
    test.each([
      'addressing',
      'declaring',
      'selecting',
      'approval',
      'requests',
      'hiding',
      'values',
      'schemas',
      'connection',
      'differential',
      // It is slow, and loads nothing that the others do not.
      ...(type === 'commonjs' ? ['generated'] : []),
    ])(
      'routes, on Express and Fastify: %s',
      async (spec) => {
        const file = `${type}/out/routes/${spec}.spec.js`;
        const report = await app.run(process.execPath, ['--test-reporter=tap', file]);
        expect(report).toMatch(/^# pass [1-9]\d*\n# fail 0$/m);
      },
      180_000 * Number(process.env.INPUTS ?? 1),
    );

    test("two users who chat at once over SSE never see each other's context or tools", async () => {
      const chats = await scenario('twoUsers');
      for (const [name, other, desk] of [
        ['red', 'blue', 'first_desk'],
        ['blue', 'red', 'second_desk'],
      ] as const) {
        const { type: contentType, stream, requests } = chats[name];
        const events = [...stream.matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json));
        const ofType = (wanted: string) => events.filter((event) => event.type === wanted);
        const results = ofType('tool_result');

        expect(contentType).toMatch(/^text\/event-stream/);
        expect(ofType('text').length).toBeGreaterThan(1);
        expect(ofType('progress')).toMatchObject([{ message: `looking up ${name}` }]);
        const given = results.filter(({ outcome }) => outcome === 'ok');
        expect(new Set(given.map(({ result }) => result.content))).toEqual(
          new Set([`${name} desk`, `${name}/${name}`]),
        );
        expect(results.filter(({ outcome }) => outcome === 'unknown_tool')).toHaveLength(1);
        expect(requests).toHaveLength(2);
        for (const { tools } of requests) {
          expect(tools).toMatchObject([{ name: 'who_am_i' }, { name: desk }]);
        }
        expect(JSON.stringify(chats[name])).not.toMatch(new RegExp(`\\b${other}\\b`, 'i'));
      }
    });

    test('finds each kind of provider once, and calls the instance that Nest holds', async () => {
      expect(await scenario('providerKinds')).toEqual({
        results: {
          inherited: 'Child',
          overridden: 'child',
          made: 'factory',
          given: 'value',
          count: '1',
        },
        singletonCalls: 1,
      });
    });

    test('makes a class tool anew for each call, with its dependencies', async () => {
      expect(await scenario('classTools')).toEqual({
        parameters: [['amount'], ['word']],
        results: ['1 cents at rates 1', '2 cents at rates 1', 'Hi, one', 'Bye, two'],
      });
    });

    test("resolves scoped providers per call, with the call's context as REQUEST", async () => {
      expect(await scenario('scopes')).toEqual({
        declared: ['1', '1'],
        transient: ['1', '1'],
        bubbled: ['the context', 'undefined'],
        made: ['one', 'two'],
        subclass: [MASKED, expect.stringContaining('Made must return exactly that class')],
      });
    });

    test('a tool provider can inject the host, and every onModuleInit sees all tools', async () => {
      expect(await scenario('hostInProviders')).toEqual({
        earliest: ['list', 'slow'],
        ordinary: ['list', 'slow'],
        called: 'list,slow',
        isHost: true,
      });
    });

    test('refuses use in a constructor, where tools would be missing', async () => {
      expect(await scenario('hostInConstructor')).toContain('Use it in onModuleInit or later');
    });

    test('forRootAsync takes options from a provider, even one that injects the host', async () => {
      expect(await scenario('asyncOptions')).toMatch(/^x{60,70}… \[\d+ more characters left out]$/);
    });

    test('does not start with definition errors, and lists guards among them', async () => {
      const guarded = (tool: string, place: string) =>
        `${tool}: @UseGuards on ${place} would not run on a tool call. Check the context in isEnabled, and keep the guard on a controller.`;
      expect(await scenario('definitionErrors')).toEqual({
        name: 'ToolDefinitionError',
        problems: [
          guarded('OnMethod.a', 'OnMethod.a'),
          guarded('OnClass.b', 'OnClass'),
          guarded('Heir.c', 'GuardedParent'),
          guarded('Overrider.d', 'Parent.d'),
          guarded('ClassTool', 'ClassTool.run'),
          expect.stringMatching(/^Vague\.f/),
          expect.stringMatching(
            /^Routes: a controller cannot have tools without the routes option/,
          ),
        ],
      });
    });

    test('does not choose between two providers of one class', async () => {
      const fix = 'it is provided twice. Provide it in one module, and export it.';
      expect((await scenario('providedTwice')).problems).toEqual([
        `Single: ${fix}`,
        `Scoped: ${fix}`,
      ]);
    });

    test('a global guard has no say in a tool call', async () => {
      expect(await scenario('globalGuard')).toBe('ran');
    });

    test('does not start if a decorator that protects a tool would not run', async () => {
      const ignored = (method: string, decorator: string, fix: string) =>
        `Decorated.${method}: ${decorator} on Decorated.${method} would not run on a tool call. Put @Tool on a controller's route, where it does, or replace it with ${fix}.`;
      expect(await scenario('ignoredDecorators')).toEqual({
        problems: [
          ignored('redacted', '@UseInterceptors', "the module's middleware: [...]"),
          ignored('piped', '@UsePipes', '@Tool({ input: YourDto })'),
          ignored(
            'serialised',
            '@SerializeOptions',
            "@Tool({ returns: YourView }) or the module's resultGroups",
          ),
        ],
        started: ['validated', 'filtered'],
        warnings: [expect.stringMatching(/^Harmless.filtered: @UseFilters .* will not run/)],
      });
    });

    test('with global guards, @Roles on a tool that is no route needs isEnabled', async () => {
      const open = (tool: string, place = tool) =>
        expect.stringMatching(
          `^${tool}: @SetMetadata\\("roles"\\) on ${place} .*global guards do not run.*@Tool\\({ isEnabled: `,
        );
      expect(await scenario('rolesOnProviders')).toEqual({
        problems: [open('Open.forAdmins'), open('Heir.inherits', 'ForAdmins')],
        guardAddedInMain: [open('Open.forAdmins')],
        withoutGuards: 'It started.',
        checked: ['ran', expect.stringMatching(/^Error: /)],
        configured: 'It started.',
        dropped: 'It started.',
        oneOpenCopy: [open('Open.forAdmins')],
      });
    });

    test('does not start with a provider in sources, whose first copy has no guards', async () => {
      expect((await scenario('providerInSources')).problems).toEqual([
        expect.stringMatching(/^Orders: it is a provider and is also in sources.*Remove it from/),
      ]);
    });

    test('takes extra sources of each kind, from forRootAsync too, and checks them', async () => {
      expect(await scenario('extraSources')).toEqual({
        results: { slow: 500, eu_rate: 'eu', rate: 'none' },
        problems: [
          expect.stringMatching(/^Guarded.a: @UseGuards on Guarded.a would not run/),
          expect.stringMatching(/^sources\[1]: undefined is not a source/),
          expect.stringMatching(/^Wrapped.b: @UseGuards on Wrapped.b would not run/),
          expect.stringMatching(/^Routes: it is a controller/),
        ],
      });
    });

    test("an entity in a 4xx HttpException's body keeps its hidden fields", async () => {
      expect(await scenario('errorBodies')).toEqual({
        shown: {
          whole: 'Error: {"id":"1"}',
          nested: 'Error: {"existing":{"id":"1"}}',
          listed: 'Error: {"target":{"id":"1"}}',
          wrapped: 'Error: Not a date.',
          inner: expect.stringMatching(/^Error: Not saved.\n{"errors":(?!.*secret)/),
          unreadable: MASKED,
        },
        toStaff: 'Error: {"id":"1","note":"late payer"}',
        logged: [expect.stringContaining('secret getter')],
      });
    });

    test('shows a 4xx HttpException, and masks and logs any other error', async () => {
      const shown = {
        notFound: 'Error: No such order.',
        list: 'Error: a is too long\nb is missing',
        body: 'Error: {"code":"LOCKED"}',
        withErrors: 'Error: Invalid.\n{"errors":[{"field":"a"}]}',
        toolError: 'Error: Try later.',
        serverError: MASKED,
        plain: MASKED,
      };
      const logged = ['one', 'two'].map((which) =>
        expect.stringMatching(
          new RegExp(`^fail \\(toolu_\\w+\\) failed: secret ${which}.*\\n +at `),
        ),
      );
      const ours = 'Error: In our words.';
      expect(await scenario('errors')).toEqual({
        withOnWarning: {
          logged: [],
          warned: ['secret one', 'secret two'].map((text) => [
            'ERROR_HIDDEN',
            expect.stringMatching(/^fail \(toolu_\w+\) failed\.$/),
            text,
          ]),
        },
        byDefault: { shown, logged },
        withHook: { shown: { ...shown, list: ours, plain: ours }, logged },
        unmasked: {
          shown: { ...shown, serverError: 'Error: secret one', plain: 'Error: secret two' },
          logged,
        },
      });
    });
  });
});

test('the example serves each user their own orders and tools', async () => {
  const { code, stdout, stderr } = await runExample('nestjs');
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const [, customer, staff] = stdout.split('Signed in as');
  expect(customer).toContain('"item":"kettle"');
  expect(customer).toContain('count_orders: unknown_tool');
  expect(customer).toMatch(/Error: HTTP 403: .* \| 3 days/);
  expect(staff).toContain(
    'I was told: Error: You have no order A1. | 2 | {"orderId":"A1","cents":500,"by":"staff"} | 3 days',
  );
  expect(stdout).toContain('CacheTools.emptyCache: @SetMetadata("roles")');
});
