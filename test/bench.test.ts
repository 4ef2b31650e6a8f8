import path from 'node:path';
import { toolUse } from 'toolhost/testing';
import { BAD_SEARCHES } from '../bench/bad-inputs';
import { conversation } from '../bench/conversation';
import { assertAllRefuse, assertSameConversation, assertSameResults } from '../bench/equal-output';
import { byHand } from '../bench/sides/loops';
import type { Side } from '../bench/sides/side';
import { toolhost } from '../bench/sides/toolhost';
import { listTool, searchTool } from '../bench/tools';
import type { BenchTool } from '../bench/tools';
import { exec, ROOT, succeed } from './support/processes';

test('the benchmark compiles, and each section gives the right output with no warning', async () => {
  await succeed(path.join(ROOT, 'node_modules/.bin/tsc'), ['-p', 'bench']);
  const { code, stdout, stderr } = await exec(process.execPath, ['build/bench/main.js', '--quick']);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout.match(/(?<=^checked: ).*/gm)).toEqual([
    'Cost (a simulation)',
    'Large results (a simulation)',
    'A chat of 2,000 turns',
    'Beside the peers',
    'Many tools',
    'Many classes',
    'Ten times the size',
    'The heap',
    'Import time',
    'Bytes',
    'Limits in a 512 MB heap',
    'A stored chat',
    'A Nest route',
    'Many routes',
    'Queries over a kept result',
  ]);
}, 180_000);

describe('a side that does less work is caught', () => {
  const besideCheat = (change: Partial<BenchTool>): Side[] => {
    const changed = (tools: BenchTool[]) => tools.map((tool) => ({ ...tool, ...change }));
    const cheat: Side = {
      name: 'Cheat',
      dispatch: (tools, calls) => byHand.dispatch(changed(tools), calls),
      run: (tools, api) => byHand.run!(changed(tools), api),
    };
    return [toolhost, cheat];
  };

  test('if it keeps the hidden field', async () => {
    const sides = besideCheat({ strip: undefined });
    await expect(
      assertSameResults(sides, [listTool(2)], [toolUse('list_customers')]),
    ).rejects.toThrow('Cheat answers list_customers otherwise');
  });

  test('if it skips the rules', async () => {
    const sides = besideCheat({ isValid: () => true });
    await expect(assertAllRefuse(sides, searchTool('search'), BAD_SEARCHES)).rejects.toThrow(
      'Cheat accepts no parameters',
    );
  });

  test('if it sends other results in a run', async () => {
    const { tools, replies } = conversation();
    const sides = besideCheat({ method: async () => 'nothing' });
    await expect(assertSameConversation(sides, tools, replies)).rejects.toThrow(
      'Cheat holds another conversation',
    );
  });
});
