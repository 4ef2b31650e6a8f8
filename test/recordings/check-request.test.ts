import { checkRequest } from 'toolhost/testing';
import { loadExchanges } from './recordings';

const exchanges = loadExchanges();
const accepted = exchanges.filter(({ status }) => status === 200);

test('checkRequest passes every request that the API accepted', () => {
  const refusals = accepted.flatMap(({ source, request }) =>
    checkRequest(request).map((problem) => `${source}: ${problem}`),
  );

  expect(accepted).toHaveLength(289);
  expect(refusals).toEqual([]);
});

test('checkRequest catches the result that the API refused for having no call', () => {
  const orphans = exchanges.filter(
    ({ status, response }) => status === 400 && JSON.stringify(response).includes('tool_use_id'),
  );

  expect(orphans.map(({ request }) => checkRequest(request))).toEqual([
    [
      expect.stringMatching(
        /^messages\.1\.content\.0: tool_result "toolu_\w+" answers no tool_use/,
      ),
    ],
  ]);
});
