import { assistantMessage } from 'toolhost';
import { checkRequest } from 'toolhost/testing';
import { customTools, fittedTo, hostFor, isMisfit } from './recorded-tools';
import { loadExchanges } from './recordings';

const cases = loadExchanges().flatMap(({ source, request, status, response }) => {
  const names = customTools(request).map(({ name }) => name);
  const calls =
    status === 200 && response ? response.content.filter((block) => block.type === 'tool_use') : [];
  const custom = calls.filter(({ name }) => names.includes(name));
  return custom.length > 0 ? [{ source, request, response: response!, calls: custom }] : [];
});

test('the recordings hold replies with calls for custom tools', () => {
  expect([cases.length, cases.flatMap(({ calls }) => calls).length]).toEqual([109, 116]);
});

test.each(cases)('reply %#', async ({ request, response, calls }) => {
  const { host, received } = hostFor(fittedTo(calls, customTools(request)));
  const answer = await host.respond(response);
  expect(received).toEqual(calls.map(({ id, name, input }) => ({ id, name, input })));
  const messages = [...request.messages, assistantMessage(response), answer];
  expect(checkRequest({ ...request, messages, container: response.container?.id })).toEqual([]);
});

test('the one call that breaks its recorded schema is refused under that schema, as it was then', async () => {
  const misfits = cases.filter(({ request, calls }) =>
    calls.some((call) => isMisfit(call, customTools(request))),
  );
  expect(misfits).toHaveLength(1);
  const { host, received } = hostFor(customTools(misfits[0]!.request));
  const answer = await host.respond(misfits[0]!.response);
  expect(answer!.content[0]!.content).toMatch(/ticker: unknown key.*symbol/);
  expect(received).toEqual([]);
});
