import assert from 'node:assert/strict';
import { Body, ClassSerializerInterceptor, ConflictException, Controller } from '@nestjs/common';
import { Get, Header, Injectable, Post, Query, Redirect, Res } from '@nestjs/common';
import { SerializeOptions, StreamableFile, UseInterceptors, ValidationPipe } from '@nestjs/common';
import { APP_INTERCEPTOR, Reflector } from '@nestjs/core';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import { IsEmail, IsInt, IsOptional, IsString, Min, ValidateIf } from 'class-validator';
import { Tool } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { onEachPlatform, test } from './support.js';

const WITHHELD = '[toolhost:withheld]';

class Employee {
  @IsInt() id = 1;
  @IsString() name = 'Ada';
  @Expose({ groups: ['hr'] }) salary = 100;
  @Exclude() ssn = 'secret';
}
const open = { id: 1, name: 'Ada' };

// Nothing in its JSON tells that it is an entity.
@Exclude()
class Invite {
  @Expose() id = 1;
  code = 'secret';
}

class Summary {
  @IsInt() id!: number;
}

onEachPlatform("a route's entities", (start) => {
  test('lose their hidden fields with no ClassSerializerInterceptor', async () => {
    @Controller()
    class AController {
      @Tool('A.') @Get('page') page() {
        return { data: [new Employee()], invite: new Invite(), total: 1 };
      }
      @Tool('B.') @Get('manual') manual(@Res() res: any) {
        res.send(new Invite());
      }
      @Tool('C.') @Post('taken') taken() {
        throw new ConflictException({ by: new Employee(), invite: new Invite() });
      }
    }
    const { app, call, json } = await start({ controllers: [AController] });
    assert.deepEqual(await json('a_page'), { data: [open], invite: { id: 1 }, total: 1 });
    assert.deepEqual(await json('a_manual'), { id: 1 });
    assert.equal(
      await call('a_taken'),
      'Error: HTTP 409: {"by":{"id":1,"name":"Ada"},"invite":{"id":1}}',
    );

    await app.listen(0, '127.0.0.1');
    const response = await fetch(`${await app.getUrl()}/manual`);
    assert.deepEqual(await response.json(), { id: 1, code: 'secret' });
  });

  test('are kept whole when they are many, and a query finds no hidden field', async () => {
    @Controller()
    class AController {
      @Tool('A.') @Get('all') all(@Res({ passthrough: true }) res: any) {
        res.header('X-Total-Count', '50000');
        return { data: Array.from({ length: 50_000 }, () => new Employee()) };
      }
    }
    const { host } = await start({ controllers: [AController] });
    const sum = (field: string) =>
      toolUse('query_result', { id: 'all', aggregate: [{ op: 'sum', field }] });
    const claude = fakeClaude([
      reply(toolUse('a_all', {}, 'all')),
      reply(sum('id'), sum('salary')),
      reply('Done.'),
    ]);
    const { messages } = await host.run(claude.client, {
      model: 'claude-sonnet-5-6',
      max_tokens: 1024,
      messages: [{ role: 'user', content: 'Add them up.' }],
    });

    assert.match(JSON.stringify(messages[2]), /X-Total-Count: 50000/);
    const [ids, salaries] = messages[4]!.content as any[];
    assert.deepEqual(JSON.parse(ids.content).rows, [[50_000]]);
    assert.equal(
      salaries.content,
      'Error: There is no field "salary" in "data". Fields: id (number), name (text).',
    );
  });

  test('that lost their class get the marker, in a 4xx body too', async () => {
    const row = () => Object.assign({}, new Employee(), { apiKey: 'secret' });
    @Controller()
    class AController {
      @Tool('A.') @Get('row') row() {
        return row();
      }
      @Tool('B.') @Get('text') text() {
        return JSON.stringify(row());
      }
      @Tool('C.') @Post('taken') taken() {
        throw new ConflictException(row());
      }
    }
    const { call } = await start({ controllers: [AController] });
    const shown = JSON.stringify({ ...open, salary: WITHHELD, ssn: WITHHELD, apiKey: WITHHELD });
    assert.equal(await call('a_row'), shown);
    assert.equal(await call('a_text'), shown);
    assert.equal(await call('a_taken'), `Error: HTTP 409: ${shown}`);
  });

  test('are judged by their own class, with or without a ClassSerializerInterceptor', async () => {
    // It has the keys of an Employee, and hides none.
    class Contractor {
      id = 1;
      name = 'Ada';
      ssn = 'shown';
      apiKey = 'secret';
      @Expose() accessToken = 'shown';
    }
    class Team {
      @Type(() => Contractor) helpers = [new Contractor()];
      @Type(() => Employee) staff = [new Contractor()];
    }
    const copy = (): object => Object.assign({}, new Contractor());
    @Controller()
    class AController {
      @Tool('C.') @Get('team') team() {
        return new Team();
      }
      @Tool('A.') @Get('list') list() {
        return [new Contractor(), copy()];
      }
      @Tool('B.') @Get('page') page() {
        return { data: [new Contractor(), copy()] };
      }
    }
    const own = { ...copy(), apiKey: WITHHELD };
    const rows = [own, { ...own, ssn: WITHHELD, accessToken: WITHHELD }];
    const serializer = { provide: APP_INTERCEPTOR, useClass: ClassSerializerInterceptor };
    for (const providers of [[], [serializer]]) {
      const { json } = await start({ controllers: [AController], providers });
      assert.deepEqual(await json('a_list'), rows);
      assert.deepEqual(await json('a_page'), { data: rows });
      const { helpers, staff } = await json('a_team');
      assert.deepEqual(helpers, [own]);
      assert.equal(staff[0].ssn, providers.length > 0 ? undefined : WITHHELD);
    }
  });

  test("do not bring a driver's error along, on a route or from a provider", async () => {
    const failed = () =>
      Object.assign(new Error('Key (a)=(secret) exists'), { code: '23505', params: ['secret'] });
    @Controller()
    class AController {
      @Tool('A.') @Post('whole') whole() {
        throw new ConflictException(failed());
      }
      @Tool('B.') @Post('inner') inner() {
        throw new ConflictException({ message: 'Not saved.', error: failed() });
      }
    }
    class Provider {
      @Tool('C.') provided() {
        throw new ConflictException(failed());
      }
    }
    const { call } = await start({ controllers: [AController], providers: [Provider] });
    for (const name of ['a_whole', 'a_inner', 'provided']) {
      const result = await call(name);
      // If the error is the whole body, Nest 12 leaves it out, and Fastify under older ones sends a 500.
      assert.match(result, name === 'a_whole' ? /^Error: (HTTP 409|.*internal error)/ : /23505/);
      assert.doesNotMatch(result, /secret/);
    }
  });

  test("show what the route's own groups show", async () => {
    const hr = { groups: ['hr'] };
    @Injectable()
    class HrSerializer extends ClassSerializerInterceptor {
      constructor(reflector: Reflector) {
        super(reflector, hr);
      }
    }
    @Controller('a')
    @UseInterceptors(ClassSerializerInterceptor)
    class AController {
      @Tool('A.') @Get('handler') @SerializeOptions(hr) handler() {
        return new Employee();
      }
      @Tool('B.') @Get('own') @UseInterceptors(HrSerializer) own() {
        return new Employee();
      }
      @Tool('C.') @Get('none') none() {
        return new Employee();
      }
    }
    @Controller('b')
    @SerializeOptions(hr)
    class BController {
      @Tool('A.') @Get('controller') controller() {
        return new Employee();
      }
      @Tool('B.') @Get('other') @SerializeOptions({ groups: ['sales'] }) other() {
        return new Employee();
      }
    }
    @Controller('c')
    class CController {
      @Tool('A.') @Get('defaults') defaults() {
        return new Employee();
      }
    }
    const whole = { ...open, salary: 100 };
    const { json } = await start({ controllers: [AController, BController, CController] });
    for (const name of ['a_handler', 'a_own', 'b_controller'])
      assert.deepEqual(await json(name), whole);
    for (const name of ['a_none', 'b_other', 'c_defaults'])
      assert.deepEqual(await json(name), open);

    for (const setup of [
      { providers: [{ provide: APP_INTERCEPTOR, useClass: HrSerializer }] },
      { configure: (app: any) => app.useGlobalInterceptors(new HrSerializer(new Reflector())) },
      { options: { resultGroups: () => ['hr'] } },
    ]) {
      const app = await start({ controllers: [CController], ...setup });
      assert.deepEqual(await app.json('c_defaults'), whole);
    }
  });
});

onEachPlatform("a route's answer", (start) => {
  const lines = '{"id":1,"cost":5}\n{"id":12345678901234567891,"cost":6}\n';
  const filtered = { description: 'Is filtered.', returns: Summary };
  @Controller()
  class AController {
    @Tool(filtered) @Get('text') text() {
      return '[{"id":1,"cost":5}]';
    }
    @Tool(filtered) @Get('lines') lines() {
      return new StreamableFile(Buffer.from(lines), { type: 'application/x-ndjson' });
    }
    @Tool(filtered) @Get('broken') broken() {
      return lines.slice(0, -3);
    }
    @Tool(filtered) @Get('csv') @Header('content-type', 'text/csv') csv() {
      return 'id,cost\n1,5';
    }
    @Tool(filtered) @Get('prose') prose() {
      return 'Nothing was found.';
    }
    @Tool('Is not filtered.') @Get('all') all() {
      return lines;
    }
    @Tool('Has a type.') @Get('typed') typed() {
      return [{ type: 'text', text: 'Hi' }];
    }
    @Tool('Redirects.') @Get('moved') @Redirect() moved(@Query('to') url: string) {
      return { url };
    }
  }
  const controllers = [AController];

  test('in text is filtered by returns, or is an error', async () => {
    const { call } = await start({ controllers });
    assert.equal(await call('a_text'), '[{"id":1}]');
    assert.equal(await call('a_lines'), '{"id":1}\n{"id":12345678901234567891}\n');
    assert.match(await call('a_broken'), /^Error: .*did run.*which returns cannot filter$/);
    assert.match(await call('a_csv'), /^Error: .*did run.*returns can filter only JSON/);
    assert.equal(await call('a_prose'), 'Nothing was found.');
    assert.equal(await call('a_all'), lines);
  });

  test('that looks like a block stays data', async () => {
    const { call } = await start({ controllers });
    assert.equal(await call('a_typed'), '[{"type":"text","text":"Hi"}]');
  });

  test('that redirects shows no credentials, query or fragment', async () => {
    const { call } = await start({ controllers });
    for (const [to, shown] of [
      ['https://me:secret@files.example/a@b?sig=secret', 'https://files.example/a@b'],
      ['//me:secret@files.example/a', '//files.example/a'],
      ['/signed-in#access_token=secret', '/signed-in'],
    ]) {
      assert.equal(
        await call('a_moved', { to }),
        `Error: HTTP 302: the route ran, and its redirect to ${shown} was not followed.`,
      );
    }
  });
});

onEachPlatform("a DTO's rules", (start) => {
  class OrderDto {
    @IsInt() @Min(1) quantity!: number;
    @ValidateIf((order) => order.quantity > 9) @IsEmail() contact?: string;
    @IsOptional() @Transform(({ value }) => value.trim()) @IsEmail() copy?: string;
  }
  @Controller()
  class AController {
    @Tool('Orders.') @Post('a') order(@Body() _: OrderDto) {
      return 'ran';
    }
  }
  const controllers = [AController];

  test('are enforced on a route that has no pipe to do it', async () => {
    const { call } = await start({ controllers });
    assert.match(await call('a_order', { quantity: -5 }), /^Error: Invalid input\nquantity/);
    assert.match(await call('a_order', { quantity: 10, contact: 'x' }), /Invalid input\ncontact/);
    assert.equal(await call('a_order', { quantity: 1, contact: 'x', copy: ' a@b.co ' }), 'ran');
  });

  test("are left to the app's pipe if it has one", async () => {
    const { call } = await start({
      controllers,
      configure: (app) => app.useGlobalPipes(new ValidationPipe()),
    });
    assert.match(await call('a_order', { quantity: -5 }), /^Error: HTTP 400: .*quantity/);
  });
});
