// Times one call among many tools. class-validator's storage is global, hence a process for each size.
import { toolUse } from 'toolhost/testing';
import { assertSameResults } from '../equal-output';
import { serveProbe } from '../probe';
import { naive } from '../sides/loops';
import { sdkBare, sdkRunner } from '../sides/sdk';
import { toolhost } from '../sides/toolhost';
import { interleaved } from '../timing';
import { SEARCH, searchTools } from '../tools';

serveProbe(async (toolCount, calledCount, rounds) => {
  const sides = [toolhost, sdkRunner, sdkBare, naive];
  const tools = searchTools(Number(toolCount));
  const stride = tools.length / Number(calledCount);
  const calls = tools.filter((_, at) => at % stride === 0).map(({ name }) => toolUse(name, SEARCH));
  await assertSameResults(sides, tools, calls);
  if (Number(rounds) === 0) return [];
  return interleaved(
    sides.map((side) => side.dispatch(tools, calls)),
    Number(rounds),
  );
});
