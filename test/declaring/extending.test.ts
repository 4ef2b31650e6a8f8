import { IsString } from 'class-validator';
import { Ctx, Param, Tool, ToolHost, type ToolContext } from 'toolhost';
import { callTool } from 'toolhost/testing';

class Base {
  @Tool({ description: 'Sends.', name: 'send_mail', needsApproval: true })
  send(@Param('to') to: string): string {
    return `base ${to}`;
  }

  @Tool({ description: 'Reads.', idempotent: true })
  read(): string {
    return 'base';
  }
}

const approve = () => true;
const definitionsOf = (source: object) => new ToolHost([source]).tools();
const before = JSON.stringify(definitionsOf(Base));

afterEach(() => expect(JSON.stringify(definitionsOf(Base))).toBe(before));

test("a subclass has its parents' tools first", () => {
  class Child extends Base {
    @Tool('Adds.') add() {}
  }
  class Grandchild extends Child {}
  expect(definitionsOf(Grandchild).map(({ name }) => name)).toEqual(['send_mail', 'read', 'add']);
});

test('an override without @Tool keeps the declaration and runs the new body', async () => {
  class Child extends Base {
    override send(to: string) {
      return `child ${to}`;
    }
  }
  expect(JSON.stringify(definitionsOf(Child))).toBe(before);
  expect(
    (await callTool(new ToolHost([Child]), 'send_mail', { to: 'a' }, { approve })).content,
  ).toBe('child a');
});

test('an override with @Tool merges its options, and keeps the guard and the parameters', async () => {
  class Child extends Base {
    @Tool({ description: 'Sends politely.', needsApproval: undefined })
    override send(to: string, @Ctx() ctx: ToolContext) {
      return `${ctx.toolName} ${to}`;
    }
  }
  const host = new ToolHost([Child]);
  expect(host.tools()[0]).toEqual({ ...definitionsOf(Base)[0], description: 'Sends politely.' });
  expect((await callTool(host, 'send_mail', { to: 'a' })).content).toContain('needs approval');
  expect((await callTool(host, 'send_mail', { to: 'a' }, { approve })).content).toBe('send_mail a');
});

test("an override's own parameters replace the parent's, in either form", () => {
  class MailDto {
    @IsString() body!: string;
  }
  class Child extends Base {
    @Tool({ input: MailDto }) override send(dto: any) {
      return dto.body;
    }
  }
  class Grandchild extends Child {
    @Tool({}) override send(@Param('subject') subject: string) {
      return subject;
    }
  }
  expect(definitionsOf(Child)[0]!.input_schema.required).toEqual(['body']);
  expect(definitionsOf(Grandchild)[0]!.input_schema.required).toEqual(['subject']);
});

test('only a subclass that keeps the body keeps idempotent', async () => {
  class Keeps extends Base {}
  class Overrides extends Base {
    override read() {
      return 'child';
    }
  }
  const twice = (source: object) =>
    callTool(new ToolHost([source], { middleware: [(_, next) => next().then(next)] }), 'read');
  expect((await twice(Keeps)).content).toBe('base');
  expect((await twice(Overrides)).content).toContain('read is not idempotent');
});

test('isEnabled hides an inherited tool', async () => {
  class Child extends Base {
    @Tool({ isEnabled: () => false }) override read() {
      return 'child';
    }
  }
  expect(definitionsOf(Child).map(({ name }) => name)).toEqual(['send_mail']);
  expect((await callTool(new ToolHost([Child]), 'read')).is_error).toBe(true);
});

test('a class tool is extended with fields, and renamed only by its own @Tool', async () => {
  @Tool('Adds.')
  class Add {
    @Param() a!: number;
    run() {
      return this.a + 1;
    }
  }
  class Quiet extends Add {}
  @Tool('Adds more.')
  class AddMore extends Add {
    @Param() b!: number;
    override run() {
      return super.run() + this.b;
    }
  }
  const host = new ToolHost([Quiet, AddMore]);
  expect(host.tools().map(({ name, input_schema }) => [name, input_schema.required])).toEqual([
    ['add', ['a']],
    ['add_more', ['a', 'b']],
  ]);
  expect((await callTool(host, 'add_more', { a: 1, b: 10 })).content).toBe('12');
});

test('an override may not drop a parameter from under an inherited guard', () => {
  class Payments {
    @Tool({ description: 'Pays.', needsApproval: ({ cents }: { cents: number }) => cents > 100 })
    pay(@Param('cents') cents: number) {}
  }
  class Renamed extends Payments {
    @Tool({}) override pay(@Param('amount') amount: number) {}
  }
  expect(() => definitionsOf(Renamed)).toThrow('Renamed.pay: it drops the parameter "cents"');
});
