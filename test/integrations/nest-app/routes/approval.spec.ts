// A route's pipes fill in absent values after approval is decided.
import assert from 'node:assert/strict';
import { Body, Controller, DefaultValuePipe, ParseIntPipe, Post, Query } from '@nestjs/common';
import { ValidationPipe } from '@nestjs/common';
import { Expose, Transform, Type } from 'class-transformer';
import { IsDate, IsInt, ValidateNested } from 'class-validator';
import { memoryLedger, Tool, userMessage } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { z } from 'zod';
import { onEachPlatform, test } from './support.js';

const params = { model: 'scripted', max_tokens: 99, messages: [userMessage('Pay.')] };
const validated = new ValidationPipe({ transform: true });

/** A controller as one deploy has it. Each route pays `usual` cents unless it is told a sum. */
function deploy(usual: number) {
  class Plain {
    @IsInt() cents: number = usual;
  }
  class Exposed {
    @Expose() @Transform(({ value }) => value ?? usual) @IsInt() cents!: number;
  }
  class Lines {
    @ValidateNested({ each: true }) @Type(() => Plain) lines!: Plain[];
  }
  const schema = z.object({ cents: z.int().default(usual) });
  const zodPipe = { schema, transform: (value: unknown) => schema.parse(value) };
  const guard = {
    description: 'Pays.',
    needsApproval: (input: any) =>
      (('lines' in input ? input.lines[0] : input) as Plain).cents > 100,
  };
  @Controller()
  class AController {
    @Tool(guard) @Post('plain') plain(@Body(validated) { cents }: Plain) {
      return cents;
    }
    @Tool(guard) @Post('exposed') exposed(@Body(validated) { cents }: Exposed) {
      return cents;
    }
    @Tool(guard) @Post('lines') lines(@Body(validated) { lines }: Lines) {
      return lines[0]!.cents;
    }
    @Tool(guard) @Post('schema') schema(@Body(zodPipe) { cents }: { cents: number }) {
      return cents;
    }
    @Tool(guard) @Post('piped') piped(
      @Query('cents', new DefaultValuePipe(usual), ParseIntPipe) cents: number,
    ) {
      return cents;
    }
  }
  return { controllers: [AController], options: { ledger: memoryLedger(), principal: String } };
}

onEachPlatform("approval of a route's call", (start) => {
  for (const [name, sent, shown] of [
    ['a_plain', {}, { cents: 500 }],
    ['a_exposed', {}, { cents: 500 }],
    ['a_lines', { lines: [{}] }, { lines: [{ cents: 500 }] }],
    ['a_schema', {}, { cents: 500 }],
    ['a_piped', {}, { cents: 500 }],
  ] as const) {
    test(`${name}: counts the default, shows it, and never pays another sum`, async () => {
      assert.equal(await (await start(deploy(50))).call(name, sent, 'ann'), '50');

      const { host } = await start(deploy(500));
      const { client } = fakeClaude([reply(toolUse(name, sent, 'call_1'))]);
      const { state, pending } = await host.run(client, params, { context: 'ann' });
      assert.deepEqual(
        pending.map(({ input }) => input),
        [shown],
      );

      const resultOn = async (usual: number) => {
        const later = (await start(deploy(usual))).host;
        const options = { context: 'ann', decisions: { call_1: true } };
        const { messages } = await later.resume(fakeClaude([reply('Ok.')]).client, state, options);
        return (messages[2]!.content as any)[0].content;
      };
      assert.equal(await resultOn(500), '500');
      // A transform would change the reviewed value if it were sent.
      assert.match(
        await resultOn(9000),
        name === 'a_exposed' ? /cents: has a new default/ : /^500$/,
      );
    });
  }

  test('gives needsApproval each date as a Date', async () => {
    class Booking {
      @Type(() => Date) @IsDate() from!: Date;
      @Type(() => Date) @IsDate({ each: true }) stops!: Date[];
    }
    const limit = new Date('2040-01-01T00:00:00Z');
    @Controller()
    class AController {
      @Tool({
        description: 'Books.',
        needsApproval: ({ from, stops }: Booking) => [from, ...stops].some((day) => day > limit),
      })
      @Post()
      book(@Body() booking: Booking) {
        return booking;
      }
    }
    const { json } = await start({ controllers: [AController] });
    const [soon, late] = ['2030-01-01T00:00:00+01:00', '2050-01-01T00:00:00Z'];
    const early = { from: soon, stops: [soon] };
    assert.deepEqual(await json('a_book', early), early);
    assert.match(await json('a_book', { from: late, stops: [] }), /needs approval/);
    assert.match(await json('a_book', { from: soon, stops: [late] }), /needs approval/);
  });
});
