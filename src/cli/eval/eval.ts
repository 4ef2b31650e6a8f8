import { existsSync } from 'node:fs';
import { count, messageOf } from '../../core';
import type { JsonObject } from '../../core';
import { runtimeOf } from '../../internal';
import type { EvalCase, EvalOptions, EvalReport } from '../../testing';
import type { Connection } from '../../testing/evaluate/for-command';
import type { Arguments } from '../arguments';
import { describeReport } from './report';
import { withModule } from '../module/load-module';
import type { LoadedModule } from '../module/loaded-module';
import type { Terminal } from '../terminal';
import { UsageError } from '../usage-error';

// Thinking counts towards it, so a smaller one would cut replies off before their calls.
const DEFAULT_MAX_TOKENS = 8192;

type Kit = typeof import('../../testing/evaluate/for-command');

/** `toolhost eval`: measures whether a model picks the right tools. Returns the exit code. */
export function evaluateCases(args: Arguments, terminal: Terminal): Promise<number> {
  return withModule(args.modulePath, terminal, async (loaded) => {
    const kit: Kit = await import('../../testing/evaluate/for-command.js');
    const { cases, params: given, repeat, cassette: file } = args.evaluation!;
    try {
      // Before the key is asked for, so that someone without one can check a cases file.
      kit.checkCases(cases, runtimeOf(loaded.host), args.context);
    } catch (error) {
      throw error instanceof kit.CasesError ? new UsageError(error.message) : error;
    }
    const isReplay = file !== undefined && existsSync(file);
    const params = paramsFor(given, loaded);
    const connection = isReplay ? replay(kit, file) : connect(kit, file);
    const interrupt = new AbortController();
    // Not `once`: npm passes Ctrl-C on, and the second signal would leave half a recording behind.
    for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interrupt.abort());

    let report: EvalReport;
    let isWhole = false;
    try {
      report = await kit.evaluate(loaded.host, connection.client, cases as EvalCase[], {
        params,
        context: args.context,
        repeat,
        signal: interrupt.signal,
        onProgress({ done, total, name, attempt }) {
          terminal.note(`[${done}/${total}] ${attempt.passed ? 'pass' : 'FAIL'}  ${name}`);
        },
      });
      const failures = report.cases.flatMap((one) => one.attempts.flatMap((a) => a.failures));
      isWhole = !failures.some(({ rule }) => rule === 'error');
      terminal.print(
        args.json ? JSON.stringify(report, null, 2) : describeReport(report, kit.describeCall),
      );
    } catch (error) {
      if (!interrupt.signal.aborted && !(error instanceof kit.NotStartedError)) throw error;
      terminal.note(interrupt.signal.aborted ? 'The evaluation was stopped.' : messageOf(error));
      return 1;
    } finally {
      connection.finish(isWhole);
    }

    if (isReplay) terminal.note(`Replayed from ${file}, so no request was sent.`);
    else if (file && isWhole)
      terminal.note(`Recorded ${count(report.total, 'attempt')} in ${file}.`);
    else if (file) terminal.note(`${file} was not written, since a request failed.`);
    return report.passed === report.total ? 0 : 1;
  });
}

/** The parameters of the module's `Conversations`, if it has one, under those of the command line. */
function paramsFor(given: JsonObject, { chat }: LoadedModule): EvalOptions['params'] {
  // The system prompt decides much of what a model picks, so it must be the app's own.
  const own = chat?.['shared'].options.params;
  if (!own && !given.model) throw new UsageError('Name the model to evaluate, with --model.');
  return async (context) => {
    const usual = typeof own === 'function' ? await own(context) : own;
    const params: JsonObject = { max_tokens: DEFAULT_MAX_TOKENS, ...usual, ...given };
    return params as never;
  };
}

function replay(kit: Kit, file: string): Connection {
  try {
    return kit.replaying(file);
  } catch (error) {
    throw new UsageError(`--cassette ${file} cannot be replayed: ${messageOf(error)}`);
  }
}

function connect(kit: Kit, file: string | undefined): Connection {
  if (process.env.ANTHROPIC_API_KEY?.trim()) {
    try {
      return kit.live(file);
    } catch (error) {
      if (file === undefined) throw error;
      throw new UsageError(`--cassette ${file} cannot be written: ${messageOf(error)}`);
    }
  }
  const why = file ? `There is no cassette at ${file}, and recording one` : 'An evaluation';
  throw new UsageError(`${why} needs an API key in the environment variable ANTHROPIC_API_KEY.`);
}
