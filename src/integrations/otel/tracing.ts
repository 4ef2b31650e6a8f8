import { context, diag, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Attributes, Span } from '@opentelemetry/api';
import type { AnsweredCall, Middleware, ToolCall, ToolContext, ToolResult } from '../../core';
import { isRecord, WITHHELD } from '../../core';
import { credentialPattern, observationOf, OBSERVER } from '../../internal';
import type { Observer } from '../../internal';

/** What a span may hold of the conversation. By default, nothing. */
export interface TracingOptions {
  /** Records the checked JSON input, without credentials, as `gen_ai.tool.call.arguments`. */
  recordArguments?: boolean;
  /** Records what Claude gets: a result as `gen_ai.tool.call.result`, an error as the status message. */
  recordResults?: boolean;
}

/**
 * A middleware that gives each call one `execute_tool` span, whatever its outcome, and each run one
 * `invoke_agent` span around them. A call's span is active while its tool runs.
 *
 * @example
 * ```ts
 * const host = new ToolHost([new OrderTools()], { middleware: [tracing()] });
 * ```
 */
export function tracing(options: TracingOptions = {}): Middleware {
  // An outer middleware that retries comes through here again, with the same call.
  const spans = new WeakMap<ToolContext, Span>();
  const middleware: Middleware = (call, next) => {
    const span = spans.get(call.ctx) ?? spanUntilAnswered(call, options);
    spans.set(call.ctx, span);
    return context.with(trace.setSpan(context.active(), span), next);
  };
  const observer: Observer = {
    aroundRun: inAgentSpan,
    onCall(call, { answer, definition, ctx }) {
      if (ctx && spans.has(ctx)) return;
      // This call never reached its method, so its span is made afterwards.
      const span = startToolSpan(call, definition, Date.now() - call.durationMs);
      end(span, answer, options.recordResults === true && span.isRecording());
    },
  };
  return Object.assign(middleware, { [OBSERVER]: observer });
}

function inAgentSpan<T>(conversationId: string, run: () => Promise<T>): Promise<T> {
  const attributes = {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.provider.name': 'anthropic',
    'gen_ai.conversation.id': conversationId,
  };
  return trace
    .getTracer('toolhost')
    .startActiveSpan('invoke_agent', { attributes }, async (span) => {
      try {
        return await run();
      } catch (error) {
        // Not the message, which may quote the conversation.
        span.setAttribute('error.type', (error as Error).name);
        span.setStatus({ code: SpanStatusCode.ERROR });
        throw error;
      } finally {
        span.end();
      }
    });
}

function startToolSpan(
  { id, name }: Pick<ToolCall, 'id' | 'name'>,
  definition: { description?: string } | undefined,
  startTime?: number,
): Span {
  const attributes: Attributes = {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': name,
    'gen_ai.tool.type': 'function',
    'gen_ai.tool.description': definition?.description,
    'gen_ai.tool.call.id': id,
  };
  // A name that Claude made up would give a backend any number of span names.
  const spanName = definition ? `execute_tool ${name}` : 'execute_tool';
  return trace
    .getTracer('toolhost')
    .startSpan(spanName, { kind: SpanKind.INTERNAL, attributes, startTime });
}

function spanUntilAnswered(
  call: ToolCall,
  { recordArguments, recordResults }: TracingOptions,
): Span {
  const { definition, json, answer } = observationOf(call.ctx);
  const span = startToolSpan(call, definition);
  if (recordArguments === true && span.isRecording()) {
    span.setAttribute('gen_ai.tool.call.arguments', JSON.stringify(json, withoutCredential));
  }
  answer
    .then((answered) => end(span, answered, recordResults === true && span.isRecording()))
    .catch((error: unknown) => diag.error(`The span of ${call.name} could not be ended.`, error));
  return span;
}

function withoutCredential(name: string, value: unknown): unknown {
  return typeof value === 'string' && credentialPattern(name)?.test(value) ? WITHHELD : value;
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
