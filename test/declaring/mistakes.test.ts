import { IsString } from 'class-validator';
import { Ctx, Param, Tool, ToolDefinitionError, ToolHost, type ToolContext } from 'toolhost';

function problemsOf(sources: unknown[], options?: object) {
  try {
    new ToolHost(sources as object[], options);
  } catch (error) {
    expect(error).toBeInstanceOf(ToolDefinitionError);
    const { problems, message } = error as ToolDefinitionError;
    for (const problem of problems) expect(message).toContain(problem);
    return problems;
  }
  return [];
}

// The compiler refuses most of these; an app that only transpiles gets this far.
const AnyTool = Tool as any;
const AnyParam = Param as any;

class Dto {
  @IsString() text!: string;
}

test('one error lists every problem, with class, member and fix', () => {
  class Shop {
    @Tool({}) undescribed() {}
    @Tool('A.') forgotten(@Param('a') a: string, b: string) {}
    @Tool('A.') vague(@Param('tags') tags: string[]) {}
    @AnyTool({ description: 'A.', needs_approval: true }) misspelt() {}
    orphan(@Param('a') a: string) {}
    @AnyTool('A.') static shared() {}
  }
  expect(problemsOf([Shop])).toEqual([
    'Shop.shared: @Tool cannot stand here. Put it on an instance method or a class.',
    'Shop.orphan: it has @Param or @Ctx but no @Tool. Add @Tool.',
    "Shop.undescribed: it has no description. Write @Tool('What it does, and when to use it').",
    'Shop.forgotten: argument 2 would get no value. Give it @Param or @Ctx, or name a DTO in @Tool({ input }).',
    expect.stringMatching(
      /^Shop.vague\(tags\): the type of its items is not known .*type: \[String\]/,
    ),
    'Shop.misspelt: there is no option "needs_approval". Use needsApproval.',
  ]);
});

test.each<[string, () => unknown]>([
  [
    'argument 1 has no name',
    () => {
      class Tools {
        @Tool('A.') a(@AnyParam() x: string) {}
      }
      return Tools;
    },
  ],
  [
    'argument 1 is declared twice',
    () => {
      class Tools {
        @Tool('A.') a(@Param('x') @Ctx() x: ToolContext) {}
      }
      return Tools;
    },
  ],
  [
    'two parameters are named "x"',
    () => {
      class Tools {
        @Tool('A.') a(@Param('x') x: string, @Param('x') y: string) {}
      }
      return Tools;
    },
  ],
  [
    'both input and @Param',
    () => {
      class Tools {
        @AnyTool({ description: 'A.', input: Dto }) a(@Param('x') x: string) {}
      }
      return Tools;
    },
  ],
  [
    'its input is undefined',
    () => {
      class Tools {
        @AnyTool({ description: 'A.', input: undefined }) a() {}
      }
      return Tools;
    },
  ],
  [
    'neither a DTO class nor',
    () => {
      class Tools {
        @AnyTool({ description: 'A.', input: { type: 'object' } }) a(x: object) {}
      }
      return Tools;
    },
  ],
  [
    '@Tool takes one argument',
    () => {
      class Tools {
        @AnyTool('A.', { needsApproval: true }) a() {}
      }
      return Tools;
    },
  ],
  [
    '@Param takes two arguments',
    () => {
      class Tools {
        @Tool('A.') a(@AnyParam('x', 'An x', { enum: ['y'] }) x: string) {}
      }
      return Tools;
    },
  ],
  [
    '@Tool twice',
    () => {
      class Tools {
        @Tool('A.') @Tool('B.') a() {}
      }
      return Tools;
    },
  ],
  [
    '@Tool cannot stand here',
    () => {
      class Tools {
        @AnyTool('A.') a = () => 1;
      }
      return Tools;
    },
  ],
  [
    'does not take the name "a b"',
    () => {
      class Tools {
        @Tool({ description: 'A.', name: 'a b' }) a() {}
      }
      return Tools;
    },
  ],
  [
    'option timeoutMs must be',
    () => {
      class Tools {
        @Tool({ description: 'A.', timeoutMs: 0 }) a() {}
      }
      return Tools;
    },
  ],
  [
    'option needsApproval must be',
    () => {
      class Tools {
        @AnyTool({ description: 'A.', needsApproval: 0 }) a() {}
      }
      return Tools;
    },
  ],
  [
    'option returns must be',
    () => {
      class Tools {
        @Tool({ description: 'A.', returns: class {} }) a() {}
      }
      return Tools;
    },
  ],
])('%s', (text, make) => {
  expect(problemsOf([make()]).join('\n')).toContain(text);
});

test('a class tool needs run, and must be passed as a class', () => {
  @AnyTool('A.')
  class Idle {
    @AnyParam('A description') field!: string;
  }
  expect(problemsOf([new Idle()])).toEqual([
    'Idle.field: on a field, @Param takes only options. Write @Param({ name, description }).',
    'Idle: it has no run method. Add run(ctx).',
    'Idle: a class tool is filled anew for each call. Pass the class, not an instance.',
  ]);
});

test('sources that give no tools, or the same name twice', () => {
  class Needy {
    constructor(readonly service: object) {}
    @Tool('A.') a() {}
  }
  expect(problemsOf([undefined, new Dto(), Needy, new Needy({})])).toEqual([
    'sources[0]: undefined is not a source of tools. Pass an instance or a class, and look for a circular import.',
    'sources[1] (Dto): it has no tools. Put @Tool on the class or on a method.',
    'Needy: its constructor takes arguments. Pass an instance, or give the host a resolve option.',
    'Needy.a: the name "a" is also taken by Needy.a. Give one a name, or wrap its source in prefixed().',
  ]);
});

test('a subclass that inherits a constructor with arguments is not made without them', () => {
  class Needy {
    constructor(readonly service: object) {}
    @Tool('A.') a() {}
  }
  class Inherits extends Needy {}
  expect(problemsOf([Inherits])).toEqual([
    expect.stringContaining('Inherits: its constructor takes arguments'),
  ]);
});

test('host options are checked too', () => {
  expect(problemsOf([], { concurrency: 0, timeout: 5, ledger: {} })).toEqual([
    expect.stringContaining('there is no option "timeout"'),
    'ToolHost: the option concurrency must be a whole number from 1 up.',
    'ToolHost: the option ledger must be memoryLedger() or postgresLedger(pool).',
  ]);
});

test('caching that the API would refuse', () => {
  class Cached {
    @Tool({ description: 'A.', cacheControl: { type: 'ephemeral' } }) a() {}
    @Tool({
      description: 'B.',
      cacheControl: { type: 'ephemeral', ttl: '1h' },
      deferLoading: false,
    })
    b() {}
  }
  expect(problemsOf([Cached], { toolSearch: 'bm25' })).toEqual([
    'Cached.a: the API refuses cacheControl on a deferred tool. Set deferLoading: false.',
    'Cached.b: the API refuses a 1h cacheControl after a 5m one. Put this tool first.',
  ]);
});
