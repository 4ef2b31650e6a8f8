import { memoryLedger, Param, Tool, ToolHost } from 'toolhost';
import { callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask } from '../support/conversation';

type Base = new () => { act(): unknown };

function parentWith(options: object): Base {
  class Parent {
    @Tool({ description: 'Acts.', ...options }) act() {
      return 'parent';
    }
  }
  return Parent;
}

function overrides(Parent: Base, body: () => unknown = () => 'child') {
  class Plain extends Parent {
    override act() {
      return body();
    }
  }
  class Redeclared extends Parent {
    @Tool('Acts differently.') override act() {
      return body();
    }
  }
  class WithParameters extends Parent {
    @Tool({}) override act(@Param('note', { type: String, optional: true }) _note?: string) {
      return body();
    }
  }
  class Grandchild extends Plain {}
  return { Plain, Redeclared, WithParameters, Grandchild };
}

class Payments {
  @Tool({ description: 'Pays.', needsApproval: true }) pay() {}
}

async function runsBehindAPendingCall(source: object) {
  const host = new ToolHost([Payments, source], { ledger: memoryLedger() });
  const claude = fakeClaude([reply(toolUse('pay'), toolUse('act'))]);
  const { calls } = await host.run(claude.client, ask());
  return calls.some(({ name, outcome }) => name === 'act' && outcome === 'ok');
}

test('a subclass that keeps the method keeps readOnly', async () => {
  class Keeps extends parentWith({ readOnly: true }) {}
  expect(await runsBehindAPendingCall(Keeps)).toBe(true);
});

describe.each(['Plain', 'Redeclared', 'WithParameters', 'Grandchild'] as const)(
  'the override %s',
  (style) => {
    const overrideOf = (options: object, body?: () => unknown) =>
      overrides(parentWith(options), body)[style];
    const call = (source: object, hostOptions = {}) =>
      callTool(new ToolHost([source], hostOptions), 'act');

    test('does not inherit readOnly', async () => {
      expect(await runsBehindAPendingCall(overrideOf({ readOnly: true }))).toBe(false);
    });

    test('does not inherit idempotent', async () => {
      const middleware = [(_: unknown, next: () => Promise<unknown>) => next().then(next)];
      const { content } = await call(overrideOf({ idempotent: true }), { middleware });
      expect(content).toContain('act is not idempotent');
    });

    test.each([true, () => true])('inherits needsApproval: %p', async (needsApproval) => {
      expect((await call(overrideOf({ needsApproval }))).content).toContain('needs approval');
    });

    test('inherits isEnabled', () => {
      expect(new ToolHost([overrideOf({ isEnabled: () => false })]).tools()).toEqual([]);
    });

    test('inherits timeoutMs', async () => {
      const { content } = await call(overrideOf({ timeoutMs: 5 }, () => new Promise(() => {})));
      expect(content).toContain('timed out after 5 ms');
    });

    test('inherits returns', async () => {
      class Summary {
        @Param() id!: number;
      }
      const source = overrideOf({ returns: Summary }, () => ({ id: 1, secret: 's' }));
      expect((await call(source)).content).toBe('{"id":1}');
    });

    test('inherits sequential', async () => {
      const steps: string[] = [];
      const source = overrideOf({ sequential: true }, async () => {
        steps.push('start');
        await new Promise(setImmediate);
        steps.push('end');
      });
      const claude = fakeClaude([reply(toolUse('act'), toolUse('act')), reply('Done.')]);
      await new ToolHost([source]).run(claude.client, ask());
      expect(steps).toEqual(['start', 'end', 'start', 'end']);
    });
  },
);

test('an override may state readOnly again, and may lift needsApproval only by saying so', async () => {
  class Child extends parentWith({ readOnly: true, needsApproval: true }) {
    @Tool({ readOnly: true, needsApproval: false }) override act() {}
  }
  expect(await runsBehindAPendingCall(Child)).toBe(true);
});

describe("an override's isEnabled", () => {
  type Session = { admin?: boolean; paid?: boolean };
  const parent = { description: 'Acts.', isEnabled: ({ admin }: Session) => admin === true };
  const child = { isEnabled: ({ paid }: Session) => paid === true };
  class Method extends parentWith(parent) {
    @Tool(child) override act() {}
  }
  class Grandchild extends Method {
    @Tool({ isEnabled: () => true }) override act(@Param('n', { default: 1 }) _n?: number) {}
  }
  @Tool({ ...parent, name: 'act' })
  class Act {
    run() {}
  }
  @Tool(child)
  class ClassTool extends Act {}

  test.each([Method, Grandchild, ClassTool])("adds to its parent's in %p", async (source) => {
    const host = new ToolHost<Session>([source]);
    for (const context of [{}, { admin: true }, { paid: true }, { admin: true, paid: true }]) {
      const isAllowed = Object.keys(context).length === 2;
      expect(host.tools(context)).toHaveLength(isAllowed ? 1 : 0);
      expect((await callTool(host, 'act', {}, { context })).is_error).toBe(!isAllowed);
    }
  });

  test('must be a function', () => {
    class Child extends parentWith(parent) {
      @Tool({ isEnabled: true as never }) override act() {}
    }
    expect(() => new ToolHost([Child])).toThrow('the option isEnabled must be a function');
  });
});

describe("an override's fields", () => {
  class Address {
    @Param() city!: string;
    @Param({ optional: true }) verified?: boolean;
  }
  class Update {
    @Param() name!: string;
    @Param() ownerId!: string;
    @Param({ optional: true }) role?: string;
    @Param({ optional: true }) address?: Address;
  }
  class Users {
    @Tool({
      description: 'Updates.',
      input: Update,
      fields: {
        role: false,
        ownerId: { value: () => 'u1' },
        address: { fields: { verified: false } },
      },
    })
    update(input: Update) {
      return input;
    }
  }

  test("add to its parent's, at any depth", async () => {
    class Child extends Users {
      @Tool({
        input: Update,
        fields: { name: { description: 'In full' }, address: { description: 'Home' } },
      })
      override update(input: Update) {
        return input;
      }
    }
    const host = new ToolHost([Child]);
    const properties: any = host.tools()[0]!.input_schema.properties;
    expect(Object.keys(properties)).toEqual(['name', 'address']);
    expect(Object.keys(properties.address.properties)).toEqual(['city']);
    expect(properties.address.description).toBe('Home');
    const { content } = await callTool(host, 'update', { name: 'Ada' });
    expect(JSON.parse(content as string)).toEqual({ name: 'Ada', ownerId: 'u1' });
  });

  describe('with an input of its own', () => {
    class Rename {
      @Param() name!: string;
    }
    class Slim extends Users {
      @Tool({ input: Rename }) override update(input: any) {
        return input;
      }
    }
    const offered = (source: object) =>
      Object.keys(new ToolHost([source]).tools()[0]!.input_schema.properties as object);

    test('neither refuse nor offer a field that it lacks, and still set values', async () => {
      expect(offered(Slim)).toEqual(['name']);
      const { content } = await callTool(new ToolHost([Slim]), 'update', { name: 'Ada' });
      expect(JSON.parse(content as string)).toEqual({ name: 'Ada', ownerId: 'u1' });
    });

    test('hide the field again in a later input that has it', () => {
      class Full extends Slim {
        @Tool({ input: Update }) override update() {}
      }
      expect(offered(Full)).toEqual(['name', 'address']);
    });

    test('keep an entry for a property with no decorator if the DTO extends the first', () => {
      class Noted extends Rename {
        declare note: string;
      }
      class Longer extends Noted {}
      class Parent {
        @Tool({ description: 'Renames.', input: Noted, fields: { note: { type: String } } })
        rename() {}
      }
      class Child extends Parent {
        @Tool({ input: Longer }) override rename() {}
      }
      expect(offered(Child)).toEqual(['name', 'note']);
    });
  });

  test("drop a parent's entry only by naming it", () => {
    class Child extends Users {
      @Tool({ input: Update, fields: { role: undefined } }) override update(input: Update) {
        return input;
      }
    }
    const { properties } = new ToolHost([Child]).tools()[0]!.input_schema;
    expect(Object.keys(properties as object)).toEqual(['name', 'role', 'address']);
  });
});
