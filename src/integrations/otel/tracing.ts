import { context, diag, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Span } from '@opentelemetry/api';
import type { AnsweredCall, Middleware, ToolCall, ToolResult } from '../../core';
import { isRecord } from '../../core';
import { observationOf } from '../../internal';
import type { Observation } from '../../internal';

/** What a span may hold of the conversation. By default, nothing. */
export interface TracingOptions {
  /** Records the checked JSON input as `gen_ai.tool.call.arguments`. */
  recordArguments?: boolean;
  /** Records what Claude gets: a result as `gen_ai.tool.call.result`, an error as the status message. */
  recordResults?: boolean;
}

/** A middleware that gives each call one `execute_tool` span, active while the tool runs. */
export function tracing(options: TracingOptions = {}): Middleware {
  // An outer middleware that retries comes through here again, with the same call.
  const spans = new WeakMap<Observation, Span>();
  return (call, next) => {
    const observation = observationOf(call.ctx);
    const span = spans.get(observation) ?? spanUntilAnswered(call, observation, options);
    spans.set(observation, span);
    return context.with(trace.setSpan(context.active(), span), next);
  };
}

function spanUntilAnswered(
  { id, name }: ToolCall,
  { definition, json, answer }: Observation,
  { recordArguments, recordResults }: TracingOptions,
): Span {
  const span = trace.getTracer('toolhost').startSpan(`execute_tool ${name}`, {
    kind: SpanKind.INTERNAL,
    attributes: {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': name,
      'gen_ai.tool.type': 'function',
      'gen_ai.tool.description': definition.description,
      'gen_ai.tool.call.id': id,
    },
  });
  if (recordArguments === true && span.isRecording()) {
    span.setAttribute('gen_ai.tool.call.arguments', JSON.stringify(json));
  }
  answer
    .then((answered) => end(span, answered, recordResults === true && span.isRecording()))
    .catch((error: unknown) => diag.error(`The span of ${name} could not be ended.`, error));
  return span;
}

function end(span: Span, { outcome, result }: AnsweredCall, withContent: boolean): void {
  const text = withContent ? textOf(result.content) : undefined;
  if (outcome !== 'ok') {
    span.setAttribute('error.type', outcome);
    span.setStatus({ code: SpanStatusCode.ERROR, message: text });
  } else if (text !== undefined) {
    span.setAttribute('gen_ai.tool.call.result', text);
  }
  span.end();
}

function textOf(content: ToolResult['content']): string {
  if (typeof content === 'string') return content;
  // One image or PDF can outweigh a whole batch of spans.
  return JSON.stringify(content, (_, value: unknown) =>
    isRecord(value) && value.type === 'base64' ? { ...value, data: undefined } : value,
  );
}
