import assert from 'node:assert/strict';
import { All, Body, Controller, Delete, Get, Head, Module, Options } from '@nestjs/common';
import { Param, Patch, Post, Put, Req, SetMetadata, Sse, UploadedFile } from '@nestjs/common';
import { Version, VersioningType, type INestApplication } from '@nestjs/common';
import { RouterModule } from '@nestjs/core';
import { IsInt, IsOptional, IsString } from 'class-validator';
import { Tool, type ToolHost, type ToolOptions, type Warning } from 'toolhost';
import type { RouteInfo } from 'toolhost/nestjs';
import { callTool } from 'toolhost/testing';
import { moduleOf, names } from '../support.js';
import { onEachPlatform, test } from './support.js';

// What Swagger's decorators record. The app that runs these tests does not install it.
const ApiOperation = (operation: object) => SetMetadata('swagger/apiOperation', operation);
const ApiTags = (...tags: string[]) => SetMetadata('swagger/apiUseTags', tags);
const nothing = () => {};

const VERBS = { Get, Post, Put, Patch, Delete, Head, Options };
const WRITES = ['post', 'put', 'patch', 'delete', 'head', 'options'];

/** A controller with one route for each HTTP method, each of which notes that it ran. */
function everyMethod(name: string, ran: string[], ...decorators: MethodDecorator[]) {
  const controller = { [`${name}Controller`]: class {} }[`${name}Controller`]!;
  for (const [verb, route] of Object.entries(VERBS)) {
    const key = verb.toLowerCase();
    const descriptor = { value: () => void ran.push(`${name}_${key}`), configurable: true };
    Object.defineProperty(controller.prototype, key, descriptor);
    for (const one of [route(key), ...decorators]) one(controller.prototype, key, descriptor);
  }
  Controller(name)(controller);
  return controller;
}

/** Calls every tool with nobody to approve, and then with an approver. Gives the routes that ran. */
async function callAll(host: ToolHost, ran: string[]) {
  for (const name of names(host)) await callTool(host, name, {});
  const unapproved = ran.splice(0);
  for (const name of names(host)) await callTool(host, name, {}, { approve: () => true });
  return { unapproved, approved: ran.splice(0) };
}

const ADDRESSING: Record<string, (app: INestApplication) => unknown> = {
  'no prefix': nothing,
  'a global prefix': (app) => app.setGlobalPrefix('api'),
  'a prefix named admin': (app) => app.setGlobalPrefix('admin'),
  'a prefix and a version': (app) =>
    app.setGlobalPrefix('api').enableVersioning({ type: VersioningType.URI, defaultVersion: '2' }),
  'a version header': (app) =>
    app.enableVersioning({ type: VersioningType.HEADER, header: 'V', defaultVersion: '2' }),
};
const DESCRIPTIONS: Record<string, MethodDecorator[]> = {
  'no description': [],
  '@ApiOperation': [ApiOperation({ summary: 'Does it.' })],
  '@Tool': [Tool('Does it.') as MethodDecorator],
};

onEachPlatform('routes that are chosen in bulk', (start) => {
  for (const [addressing, configure] of Object.entries(ADDRESSING)) {
    for (const [description, decorators] of Object.entries(DESCRIPTIONS)) {
      test(`need approval unless they are a GET, with ${addressing} and ${description}`, async () => {
        const ran: string[] = [];
        const marked = everyMethod('marked', ran, ...decorators);
        Tool()(marked);
        const { host } = await start({
          controllers: [
            everyMethod('shop', ran, ...decorators),
            everyMethod('admin', ran, ...decorators),
            marked,
          ],
          options: {
            routes: {
              select: ({ path }) =>
                path.startsWith('/marked') ? undefined : !path.startsWith('/admin'),
            },
            onWarning: nothing,
          },
          configure,
        });
        const all = ['shop', 'marked'].flatMap((name) =>
          ['get', ...WRITES].map((key) => `${name}_${key}`),
        );
        assert.deepEqual(names(host), all);
        assert.deepEqual(await callAll(host, ran), {
          unapproved: ['shop_get', 'marked_get'],
          approved: all,
        });
      });
    }
  }

  test('a write on which select is silent needs approval if its own @Tool makes it a tool', async () => {
    const ran: string[] = [];
    const controllers = [everyMethod('admin', ran, ...DESCRIPTIONS['@Tool']!)];
    const { host } = await start({ controllers, options: { routes: { select: () => undefined } } });
    const { unapproved, approved } = await callAll(host, ran);
    assert.deepEqual([unapproved, approved.length], [['admin_get'], 7]);
    const withoutSelect = await start({ controllers });
    assert.equal((await callAll(withoutSelect.host, ran)).unapproved.length, 7);
  });

  test('false from select holds against any @Tool, and a method that has one gets a warning', async () => {
    @Tool({ isEnabled: () => true })
    @Controller('admin')
    class AdminController {
      @Get('keys') keys() {}
      @Tool({ description: 'Wipes.', needsApproval: false }) @Delete('all') wipe() {}
      @Get('health') health() {}
    }
    const warnings: string[] = [];
    const { host } = await start({
      controllers: [AdminController],
      options: {
        routes: { select: ({ path }) => path.endsWith('health') },
        onWarning: ({ message }) => void warnings.push(message),
      },
    });
    assert.deepEqual(names(host), ['admin_health']);
    assert.equal(warnings.length, 1);
    assert.match(warnings[0]!, /^AdminController.wipe .*select gives false.*or undefined/);
  });

  test('the answer for one path takes no guard from another', async () => {
    @Controller()
    class AController {
      @Tool('Removes.') @Delete(['a', 'b']) remove() {
        return 'ran';
      }
    }
    const lifted = { needsApproval: false };
    const guards = [true, { needsApproval: true }, { needsApproval: () => true }];
    const cases = [
      ...guards.map((guard) => [guard, lifted]),
      [true, { needsApproval: () => false }],
      [undefined, lifted],
      [undefined, { isEnabled: () => false }],
    ];
    const resultWith = async (a: any, b: any) => {
      const select = ({ path }: RouteInfo) => (path === '/a' ? a : b);
      const { host } = await start({ controllers: [AController], options: { routes: { select } } });
      return names(host).length > 0 ? (await callTool(host, 'a_remove', {})).content : 'hidden';
    };
    for (const [at, [a, b]] of cases.entries()) {
      for (const result of [await resultWith(a, b), await resultWith(b, a)])
        assert.match(result as string, at === 5 ? /^hidden$/ : /approv/, `case ${at}`);
    }
    assert.equal(await resultWith(lifted, lifted), 'ran');
  });

  test('@Tool() on a controller needs no select, and covers inherited routes and subclasses', async () => {
    const ran: string[] = [];
    const parent = everyMethod('base', ran);
    @Tool()
    @Controller('child')
    class ChildController extends parent {}
    @Controller('heir')
    class HeirController extends ChildController {}
    const controllers = [parent, ChildController, HeirController];
    const { host } = await start({ controllers, providers: [ChildController] });
    assert.deepEqual(
      [...new Set(names(host).map((name) => name.split('_')[0]))],
      ['child', 'heir'],
    );
    const { unapproved, approved } = await callAll(host, ran);
    assert.deepEqual([unapproved, approved.length], [['base_get', 'base_get'], 14]);
  });

  test('select is told of every route, and of each of its paths', async () => {
    @ApiTags('people')
    @Controller('users/')
    class UsersController {
      @ApiTags('rare') @Version('3') @Delete(':id') remove() {}
      @Get(['', 'secret']) list() {}
      helper() {}
    }
    @Module({ controllers: [UsersController] })
    class StaffModule {}
    const asked: RouteInfo[] = [];
    const select = (route: RouteInfo) => asked.push(route) > 0 && !route.path.endsWith('secret');
    const { host } = await start({
      imports: [StaffModule, RouterModule.register([{ path: 'staff', module: StaffModule }])],
      options: { routes: { select } },
      configure: ADDRESSING['a prefix and a version'],
    });
    const [remove, list] = ['remove', 'list'].map((key) =>
      Reflect.get(UsersController.prototype, key),
    );
    const ofList = { method: 'GET', version: '2', tags: ['people'], handler: list };
    assert.deepEqual(
      asked,
      [
        {
          method: 'DELETE',
          path: '/staff/users/:id',
          version: '3',
          tags: ['people', 'rare'],
          handler: remove,
        },
        { ...ofList, path: '/staff/users' },
        { ...ofList, path: '/staff/users/secret' },
      ].map((route) => ({ ...route, controller: UsersController })),
    );
    assert.deepEqual(names(host), ['users_remove']);
  });

  class PayDto {
    @IsInt() cents!: number;
    @IsOptional() @IsString() role?: string;
  }
  type Given = Omit<ToolOptions<any, any>, 'name' | 'description' | 'input'>;
  const startLevels = (selected: Given, ofController: Given, own: Given) => {
    @Tool(ofController)
    @Controller()
    class AController {
      @Tool({ description: 'Pays.', ...own }) @Post() pay(@Body() dto: PayDto) {
        return dto;
      }
    }
    return start({ controllers: [AController], options: { routes: { select: () => selected } } });
  };

  test('approvals add up, and only false from nearer the handler lifts one', async () => {
    const over = (limit: number) => (input: any) => input.cents > limit;
    const _ = undefined;
    // From select, the controller and the method; then the amounts that run without approval.
    const cases: [Given['needsApproval'][], number[]][] = [
      [[_, _, _], []],
      [
        [false, _, _],
        [1, 50, 500],
      ],
      [
        [_, _, false],
        [1, 50, 500],
      ],
      [
        [true, true, false],
        [1, 50, 500],
      ],
      [[false, true, _], []],
      [[_, _, over(100)], []],
      [[_, over(100), _], []],
      [
        [over(100), _, _],
        [1, 50],
      ],
      [
        [false, _, over(100)],
        [1, 50],
      ],
      [[true, _, over(100)], []],
      [[over(10), _, over(100)], [1]],
      [[over(100), over(10), _], [1]],
    ];
    for (const [at, [levels, expected]] of cases.entries()) {
      const [selected, shared, own] = levels.map((needsApproval) => ({ needsApproval }));
      const { json } = await startLevels(selected!, shared!, own!);
      const answers = await Promise.all([1, 50, 500].map((cents) => json('a_pay', { cents })));
      assert.deepEqual(
        answers.flatMap(({ cents }) => cents ?? []),
        expected,
        `case ${at}`,
      );
    }
  });

  test('each isEnabled must allow a call, and describing a hidden field does not offer it', async () => {
    const has = (letter: string) => (user: string) => user.includes(letter);
    const { host } = await startLevels(
      { isEnabled: has('a'), fields: { role: false } },
      { isEnabled: has('b') },
      {
        isEnabled: has('c'),
        fields: { role: { description: 'Who' }, cents: { description: 'How much' } },
      },
    );
    assert.deepEqual(
      ['ab', 'ac', 'bc', 'abc'].map((user) => host.tools(user).length),
      [0, 0, 0, 1],
    );
    assert.deepEqual(host.tools('abc')[0]!.input_schema.properties, {
      cents: { type: 'integer', description: 'How much' },
    });
  });

  test('hiding a field keeps the value that select sets for it', async () => {
    const { json } = await startLevels(
      { needsApproval: false, fields: { role: { value: () => 'guest' } } },
      {},
      { fields: { role: false } },
    );
    assert.deepEqual(await json('a_pay', { cents: 1 }), { cents: 1, role: 'guest' });
  });

  test('are described by their options, by Swagger, or else by the route', async () => {
    @Controller('orders')
    class OrdersController {
      @Get(':id') findOne(@Param('id') _id: string) {}
      @ApiOperation({ summary: 'Lists.', description: 'Newest first.' }) @Get() list() {}
      @ApiOperation({ summary: 'Swagger.' }) @Post() add() {}
      @Tool('Its own.') @Post('b') other() {}
    }
    const select = ({ method }: RouteInfo) => method === 'GET' || { description: 'Selected.' };
    const { host } = await start({
      controllers: [OrdersController],
      options: { routes: { select } },
    });
    assert.deepEqual(
      host.tools().map(({ description }) => description),
      [
        'GET /orders/:id (OrdersController.findOne)',
        'Lists.\n\nNewest first.',
        'Selected.',
        'Its own.',
      ],
    );
  });

  test('one that cannot be a tool is skipped, and one warning covers those with no input', async () => {
    @Controller('a')
    class AController {
      @Post('upload') upload(@UploadedFile() _: unknown) {}
      @Sse('events') events() {}
      @Get('files/*') files() {}
      @All('any') any() {}
      @Get('stream') changes$() {}
      @Post('one') one(@Body() _: { a: string }) {}
      @Post('two') two(@Body() _: any) {}
    }
    const warnings: Warning[] = [];
    const { host } = await start({
      controllers: [AController],
      options: { routes: { select: () => true }, onWarning: (one) => void warnings.push(one) },
    });
    assert.deepEqual(names(host), ['a_one', 'a_two']);
    assert.equal(warnings.length, 1);
    assert.match(warnings[0]!.message, /input of 2 routes, such as AController\.one.*input: /);
  });

  test('take an input from select, or from a @Tool on a handler of any signature', async () => {
    @Controller()
    class AController {
      @Post('a') selected(@Body() body: any) {
        return body;
      }
      @Tool({ input: PayDto }) @Post('b/:id') second(
        @Param('id') _id: string,
        @Body() body: { cents: number },
      ) {
        return body;
      }
      @Tool({ input: PayDto }) @Post('c') raw(@Req() request: { headers: object; body: unknown }) {
        return request.body;
      }
    }
    const { json, schemaOf } = await start({
      controllers: [AController],
      options: {
        routes: {
          select: ({ path }) => ({
            needsApproval: false,
            input: path === '/a' ? PayDto : undefined,
          }),
        },
      },
    });
    for (const [name, path] of [['a_selected'], ['a_second', { id: 'x' }], ['a_raw']] as const) {
      assert.equal(schemaOf(name).properties.cents.type, 'integer');
      assert.deepEqual(await json(name, { ...path, cents: '5' }), { cents: 5 });
    }
  });

  const problemsOf = (setup: Parameters<typeof start>[0]) =>
    start(setup).then(
      () => 'It started.',
      (error) => error.problems.join('\n'),
    );

  test('a mistake in the options stops the app', async () => {
    @Controller()
    class AController {
      @Post() pay(@Body() _: PayDto) {}
    }
    const cases: [unknown, RegExp][] = [
      [async () => false, /^routes.select: it returns a promise/],
      [() => 'yes', /^AController.pay, in routes.select: the answer is not valid/],
      [() => assert.fail('No rule.'), /in routes.select: the function throws \(No rule.\)/],
      [() => ({ is_enabled: () => false }), /no option "is_enabled". Use isEnabled/],
      [() => ({ needsApproval: 0 }), /needsApproval must be true, false or a function/],
      [() => ({ fields: { rol: false } }), /\brol\b/],
      [true, /the option select must be a function/],
    ];
    for (const [select, expected] of cases) {
      const options = { routes: { select: select as never } };
      assert.match(await problemsOf({ controllers: [AController], options }), expected);
    }
    Tool('Pays.')(AController as never);
    assert.match(
      await problemsOf({ controllers: [AController] }),
      /all of its routes, so it takes no description/,
    );
    assert.match(
      await problemsOf({ controllers: [AController], options: { routes: undefined } }),
      /cannot have tools without the routes option/,
    );
  });

  test('two controllers of one name are an error that names both, and select can part them', async () => {
    const imports = ['old', 'new'].map((path) => {
      @Controller(path)
      class UsersController {
        @Get() list() {
          return path;
        }
      }
      return moduleOf({ controllers: [UsersController] });
    });
    assert.match(
      await problemsOf({ imports, options: { routes: { select: () => true } } }),
      /^UsersController.list: .*"users_list", because two controllers are named UsersController \(GET \/old, .*; GET \/new, .*\). Give one a name/,
    );
    const select = ({ path }: RouteInfo) => path === '/new' || { name: 'old_users' };
    const { call } = await start({ imports, options: { routes: { select } } });
    assert.deepEqual([await call('old_users'), await call('users_list')], ['old', 'new']);
  });

  test('Tool() on an inherited route, or on an override that is no route, says what to do', async () => {
    class Crud {
      @Get() list() {}
    }
    @Controller('a')
    class AController extends Crud {}
    Tool('Lists.')(
      AController.prototype,
      'list',
      Object.getOwnPropertyDescriptor(Crud.prototype, 'list')!,
    );
    @Controller('b')
    class BController extends Crud {
      @Tool('Lists.') override list() {}
    }
    assert.match(
      await problemsOf({ controllers: [AController, BController] }),
      /^AController.list: the class only inherits this method.*routes.select.*\nBController.list: .*lacks its parent's route decorator. Repeat @Get/,
    );
  });

  test('a DTO that `import type` erased names the cause and the fix', async () => {
    @Controller()
    class AController {
      @Post() pay(@Body() _: PayDto) {}
    }
    // What the compiler records for a class that was imported as a type.
    Reflect.defineMetadata('design:paramtypes', [Function], AController.prototype, 'pay');
    Tool('Pays.')(AController.prototype, 'pay', {} as TypedPropertyDescriptor<() => void>);
    const said: string[] = [];
    const options = { onWarning: ({ message }: Warning) => void said.push(message) };
    said.push(await problemsOf({ controllers: [AController], options }));
    assert.match(said.join('\n'), /^AController.pay.*import type/m);
  });
});
