// Where a route's schema comes from.
import assert from 'node:assert/strict';
import { Body, Controller, Get, Injectable, Param, Patch, Post, Query, Req } from '@nestjs/common';
import { UsePipes, ValidationPipe } from '@nestjs/common';
import {
  ApiBody,
  ApiConsumes,
  ApiExtraModels,
  ApiProperty,
  ApiPropertyOptional,
} from '@nestjs/swagger';
import { ApiQuery, getSchemaPath } from '@nestjs/swagger';
import { Expose, Type } from 'class-transformer';
import { IsDefined, IsInt, IsString, Max, ValidateNested } from 'class-validator';
import { Tool } from 'toolhost';
import { z } from 'zod';
import { z as z3 } from 'zod3';
import { createZodDto, ZodPipe } from '../zod.js';
import { onEachPlatform, test } from './support.js';

onEachPlatform("a route's schema", (start) => {
  test('requires only what the route requires', async () => {
    class Address {
      @IsString() city!: string;
    }
    class UserDto {
      @ApiPropertyOptional() @ValidateNested() @Type(() => Address) address?: Address;
      @ApiProperty() nickname!: string;
      @IsString() name!: string;
      @IsDefined() @IsInt() version!: number;
      @IsString({ groups: ['create'] }) email!: string;
      @Expose({ groups: ['create'] }) @IsString({ groups: ['create'] }) stripped!: string;
    }
    @Injectable()
    class Lenient extends ValidationPipe {
      constructor() {
        super({ skipMissingProperties: true });
      }
    }
    @Controller()
    class AController {
      @Tool('A.') @Post('a') plain(@Body(ValidationPipe) _: UserDto) {}
      @Tool('B.') @Post('b') grouped(
        @Body(new ValidationPipe({ groups: ['create'], transformOptions: { groups: ['create'] } }))
        _: UserDto,
      ) {}
      @Tool('C.') @Post('c') strict(@Body(new ValidationPipe({ strictGroups: true })) _: UserDto) {}
      @Tool('D.') @Patch('d') @UsePipes(Lenient) lenient(@Body() _: UserDto) {}
    }
    const { schemaOf, call } = await start({ controllers: [AController] });
    assert.deepEqual(
      ['plain', 'grouped', 'strict', 'lenient'].map((name) => schemaOf(`a_${name}`).required),
      [['name', 'version', 'email'], ['email', 'stripped'], ['name', 'version'], ['version']],
    );
    assert.equal(schemaOf('a_plain').properties.nickname.description, 'documented as required');
    assert.equal(await call('a_grouped', { email: 'e', stripped: 's' }), '(no output)');
    assert.equal(await call('a_lenient', { version: 1 }), '(no output)');
  });

  test("has Swagger's limits and examples, where no rule says otherwise", async () => {
    class OrderDto {
      @ApiProperty({ enum: ['new', 'paid'], example: 'new' }) @IsString() status!: string;
      @ApiProperty({ minimum: 1, maximum: 99, example: 'two' }) @IsInt() @Max(9) size!: number;
    }
    @Controller()
    class AController {
      @Tool('Adds.')
      @Post()
      @ApiQuery({
        name: 'page',
        required: false,
        schema: { type: 'integer', minimum: 1 },
        example: 2,
      })
      add(@Query('page') _page: number, @Body() _: OrderDto) {}
    }
    const { schemaOf } = await start({ controllers: [AController] });
    assert.deepEqual(schemaOf('a_add').properties, {
      page: { type: 'integer', minimum: 1, examples: [2] },
      status: { type: 'string', enum: ['new', 'paid'], examples: ['new'] },
      size: { type: 'integer', minimum: 1, maximum: 9 },
    });
  });

  test('is the one that @ApiBody or a pipe declares', async () => {
    class NoteDto {
      @IsString() note!: string;
    }
    const properties = { note: { type: 'string' } };
    const schemas = [z.object({ note: z.string() }), z3.object({ note: z3.string() })] as const;
    class Zod3Dto extends createZodDto(schemas[1]) {}
    @Controller()
    @ApiExtraModels(NoteDto)
    class AController {
      @Tool('A.') @Post('a') @ApiBody({ schema: { properties, required: ['note'] } }) a(
        @Body() body: any,
      ) {
        return body;
      }
      @Tool('B.') @Post('b') @ApiBody({ schema: { $ref: getSchemaPath(NoteDto) } }) b(
        @Req() req: any,
      ) {
        return req.body;
      }
      @Tool('C.') @Post('c') c(@Body(new ZodPipe(schemas[0])) body: { note: string }) {
        return body;
      }
      @Tool('D.') @Post('d') @UsePipes(ZodPipe) d(@Body() body: Zod3Dto) {
        return body;
      }
      @Tool('E.') @Post('e') e(@Body('note', new ZodPipe(z3.string())) note: unknown) {
        return { note };
      }
    }
    const { host, json } = await start({ controllers: [AController] });
    assert.equal(host.tools().length, 5);
    for (const { name, input_schema } of host.tools()) {
      assert.deepEqual(input_schema, {
        type: 'object',
        properties,
        required: ['note'],
        additionalProperties: false,
      });
      assert.deepEqual(await json(name, { note: 'n' }), { note: 'n' });
    }
  });

  test('comes with a warning that shows input, if a body has no type', async () => {
    class Undecorated {}
    @Controller()
    class AController {
      @Tool('A.') @Post('a') inline(@Body() _: { note: string }) {}
      @Tool('B.') @Post('b') list(@Body() _: string[]) {}
      @Tool('C.') @Post('c') bare(@Body() _: Undecorated) {}
      // `import type` leaves Function where the class was.
      @Tool('D.') @Post('d') erased(@Body() _: Function) {}
    }
    const warnings: string[] = [];
    await start({
      controllers: [AController],
      options: { onWarning: ({ message }) => void warnings.push(message) },
    });
    const about = (key: string) =>
      warnings.filter((text) => text.startsWith(`AController.${key}:`)).join('\n');
    assert.match(about('inline'), /^.*its body has no type at run time.*input: .*$/);
    assert.match(about('list'), /its body is a list.*input: /);
    assert.match(about('bare'), /Undecorated, has no decorated field.*input: /);
    assert.match(about('erased'), /erased by `import type`.*import the class without `type`/);
  });

  test('may be given as input, whose checks run and whose defaults are sent', async () => {
    const input = z.object({
      id: z.number().int(),
      note: z.string().refine((note) => note !== 'x', 'is taken'),
      copies: z.number().default(1),
    });
    class Filter {
      @IsInt() @Max(9) limit = 5;
    }
    @Controller()
    class AController {
      @Tool({ description: 'Adds.', input })
      @Post(':id')
      add(@Param('id') id: string, @Query('why') why: string, @Body() body: any) {
        return { id, why, body };
      }
      @Tool({ description: 'Finds.', input: Filter }) @Get() find(@Req() req: any) {
        return req.query;
      }
      @Tool({ description: 'Tags.', input: z.array(z.string().min(2)) }) @Patch() tag(
        @Body() tags: string[],
      ) {
        return tags;
      }
    }
    const warnings: unknown[] = [];
    const { json, schemaOf } = await start({
      controllers: [AController],
      options: { onWarning: (warning) => void warnings.push(warning) },
    });
    assert.deepEqual(warnings, []);
    assert.deepEqual(schemaOf('a_add').properties.id, { type: 'integer' });
    assert.deepEqual(await json('a_add', { id: 3, why: 'w', note: 'n' }), {
      id: '3',
      why: 'w',
      body: { note: 'n', copies: 1 },
    });
    assert.match(
      await json('a_add', { id: 3, note: 'x' }),
      /^Error: Invalid input\nnote: is taken/,
    );
    assert.deepEqual(await json('a_find'), { limit: '5' });
    assert.match(await json('a_find', { limit: 10 }), /^Error: Invalid input\nlimit: /);
    assert.deepEqual(await json('a_tag', { body: ['ab'] }), ['ab']);
    assert.match(await json('a_tag', { body: ['a'] }), /^Error: Invalid input\nbody\[0]: /);
  });

  test('may not have a key in input that a pipe would remove', async () => {
    class NoteDto {
      @IsString() note!: string;
    }
    const input = z.object({ note: z.string(), dryRun: z.boolean() });
    @Controller()
    class AController {
      @Tool({ description: 'Adds.', input })
      @Post()
      add(@Body(new ValidationPipe({ whitelist: true })) _: NoteDto) {}
    }
    await assert.rejects(
      start({ controllers: [AController] }),
      /its input has dryRun, which a pipe would remove/,
    );
  });

  test('cannot be made for a multipart request', async () => {
    @Controller()
    @ApiConsumes('multipart/form-data')
    class AController {
      @Tool('A.') @Post('a') inherited(@Req() _: unknown) {}
      @Tool('B.') @Post('b') @ApiConsumes('multipart/form-data', 'text/csv') own(
        @Req() _: unknown,
      ) {}
      @Tool('C.') @Post('c') @ApiConsumes('application/json') json(@Req() _: unknown) {}
      @Tool('D.') @Get() list() {}
    }
    const { problems } = await start({ controllers: [AController] }).catch((error) => error);
    assert.deepEqual(
      problems.map((text: string) => text.split(',')[0]),
      ['inherited', 'own'].map((key) => `AController.${key}: it takes a file upload`),
    );
  });
});
