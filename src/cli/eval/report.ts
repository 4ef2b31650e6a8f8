import { clip, count, tokensIn } from '../../core';
import type { EvalReport } from '../../testing';

const MAX_SAID_CHARS = 200;

type Case = EvalReport['cases'][number];
type Attempt = Case['attempts'][number];
type DescribeCall = (call: Attempt['calls'][number]) => string;

/** A report as text: a table of the cases, what went wrong in each that failed, and the totals. */
export function describeReport(report: EvalReport, describeCall: DescribeCall): string {
  const failures = report.cases.flatMap((one, at) =>
    one.passed === one.total ? [] : [describeFailures(one, at, describeCall)],
  );
  return [tableOf(report.cases), ...failures, totalsOf(report)].join('\n\n');
}

function tableOf(cases: Case[]): string {
  const rows = [
    ['#', 'Result', 'Passed', 'Tokens', 'Case'],
    ...cases.map(({ name, passed, total, usage }, at) => [
      String(at + 1),
      passed === total ? 'pass' : 'FAIL',
      `${passed}/${total}`,
      figure(tokensIn(usage)),
      name,
    ]),
  ];
  const widths = [0, 1, 2, 3].map((at) => Math.max(...rows.map((row) => row[at]!.length)));
  // The name is last, since its characters may be of any width.
  return rows
    .map((row) => row.map((cell, at) => cell.padStart(widths[at] ?? 0)).join('  '))
    .join('\n');
}

/** Attempts that went wrong in the same way are shown once. */
function describeFailures(
  { name, total, attempts }: Case,
  at: number,
  describeCall: DescribeCall,
): string {
  const ways = new Map<string, Attempt[]>();
  for (const attempt of attempts.filter(({ passed }) => !passed)) {
    const lines = [
      ...attempt.failures.map(({ rule, message }) => line(rule, message)),
      ...attempt.calls.map((call) =>
        line('called', describeCall(call) + (call.outcome === 'ok' ? '' : ` (${call.outcome})`)),
      ),
    ].join('\n');
    ways.set(lines, [...(ways.get(lines) ?? []), attempt]);
  }
  const described = [...ways].flatMap(([lines, alike]) => {
    const said = clip(alike[0]!.text.trim().replace(/\s+/g, ' '), MAX_SAID_CHARS);
    const heading = `  ${alike.length} of ${count(total, 'attempt')}:`;
    return [heading, lines, ...(said ? [line('said', said)] : [])];
  });
  return [`Case ${at + 1}: ${name}`, ...described].join('\n');
}

function line(label: string, text: string): string {
  return `    ${label.padEnd(10)}  ${text.replaceAll('\n', `\n${' '.repeat(16)}`)}`;
}

function totalsOf({ passed, total, usage }: EvalReport): string {
  const parts = [
    `${figure(usage.input_tokens)} input`,
    `${figure(usage.cache_read_input_tokens)} read from the cache`,
    `${figure(usage.cache_creation_input_tokens)} written to it`,
    `${figure(usage.output_tokens)} output`,
  ];
  const tokens = `${count(tokensIn(usage), 'token')}: ${parts.join(', ')}`;
  return `${passed} of ${count(total, 'attempt')} passed.\n${tokens}.`;
}

function figure(amount: number | null): string {
  return (amount ?? 0).toLocaleString('en-US');
}
