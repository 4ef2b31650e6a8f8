import { runExample } from './support/processes';

let output: string;

beforeAll(async () => {
  const { code, stdout, stderr } = await runExample('support-desk');
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  output = stdout;
});

test('says that Claude is scripted', () => {
  expect(output).toContain('Claude is scripted');
});

test('shows a secret only in the log', () => {
  expect(output.split('\n').filter((line) => line.includes('secret'))).toEqual([
    expect.stringMatching(/^ +log +track_order: .*secret-key/),
  ]);
});

test("keeps one customer from another's order and conversation", () => {
  expect(output).toMatch(
    /Customer B[^]*You have no order 1001[^]*Refused There is no conversation/,
  );
});

test('pays the refund once, after the restart and the approval', () => {
  expect(output).toMatch(
    /waits for a manager[^]*built anew[^]*Manager approves\n[^]*refund of \$80\.00 for order 1001 is paid/,
  );
  expect(output).toMatch(/approves again\nRefused .*\nPaid +\[8000\] cents/);
});
