import { IsEmail, Max, MaxLength, Min } from 'class-validator';
import { Param, Tool, ToolHost, userMessage } from 'toolhost';
import { must, needs, type Check } from '../check';
import { ASK_FOR_CODE, CODE, Vault } from '../vault';

class Guest {
  @Param({ type: String, rules: [MaxLength(40)] }) name!: string;
  @Param({ type: String, nullable: true, rules: [IsEmail()] }) email!: string | null;
}

// It has each kind of rule that a strict schema must drop or rewrite.
@Tool({
  name: 'book_table',
  description: 'Books a table.',
  strict: true,
  inputExamples: [{ seats: 2, room: 'bar', guests: [{ name: 'Guest', email: null }] }],
})
class BookTable {
  @Param({ type: 'integer', rules: [Min(1), Max(12)] }) seats!: number;
  @Param({ enum: ['bar', 'garden'] }) room!: string;
  @Param({ type: [Guest] }) guests!: Guest[];
  @Param({ type: Date, optional: true }) at?: Date;
  run() {
    return 'Booked.';
  }
}

function search(toolSearch: 'bm25' | 'regex'): Check {
  return {
    name: `search-${toolSearch}`,
    fact: `The model finds a deferred tool by ${toolSearch} search, in a run with cache marks`,
    async run(api) {
      const messages = [userMessage(`Search for a tool that gives a door code. ${ASK_FOR_CODE}`)];
      const host = new ToolHost([Vault], { toolSearch });
      const { text } = await host.run(api.client, { ...api.params, messages }, { maxTurns: 4 });
      const blocks = api.log.flatMap(({ reply }) => reply?.content ?? []);
      needs(
        blocks.some(({ type }) => type === 'server_tool_use'),
        'the model did not search',
      );
      must(text.includes(CODE), `the model searched, and did not get the tool's result: "${text}"`);
    },
  };
}

export const TOOLS: Check[] = [
  {
    name: 'strict-schema',
    fact: 'The API takes a strict schema as toolhost writes it, and the input then needs no repair',
    async run(api) {
      const task =
        'Book four seats in the garden, with the one guest "Visitor", who has no email. Ask nothing.';
      const params = { ...api.params, messages: [userMessage(task)] };
      const [call] = (await new ToolHost([BookTable]).run(api.client, params, { maxTurns: 2 }))
        .calls;
      needs(call, 'the model did not call the tool');
      const isExact = call.outcome === 'ok' && call.repairs.length === 0;
      must(isExact, `the input does not fit the schema: ${JSON.stringify(call.input)}`);
    },
  },
  search('bm25'),
  search('regex'),
];
