import { Param, Tool, ToolHost } from 'toolhost';
import { callTool } from 'toolhost/testing';

test('the input arrives as JSON, as it does from a script', async () => {
  class Diary {
    @Tool('Gives the year.')
    year(@Param('at') at: Date) {
      return at.getUTCFullYear();
    }
  }
  const input = { at: new Date('2030-06-01T00:00:00Z'), note: undefined };
  expect((await callTool(new ToolHost([Diary]), 'year', input)).content).toBe('2030');
});
