import { context, diag, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Attributes, Span } from '@opentelemetry/api';
import type { Middleware, ToolCall, ToolContext, ToolResult } from '../..';
import { isRecord } from '../../core';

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
  middleware.aroundRun = inAgentSpan;
  middleware.onCall = (call) => {
    if (call.ctx && spans.has(call.ctx)) return;
    // This call never reached its method, so its span is made afterwards.
    end(startToolSpan(call, Date.now() - call.durationMs), call, options);
  };
  return middleware;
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
  { id, name, definition }: Partial<Pick<ToolCall, 'id' | 'name' | 'definition'>>,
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

function spanUntilAnswered(call: ToolCall, options: TracingOptions): Span {
  const span = startToolSpan(call);
  if (options.recordArguments === true && span.isRecording()) {
    span.setAttribute('gen_ai.tool.call.arguments', JSON.stringify(call.loggableInput));
  }
  call.answer
    .then((answer) => end(span, answer, options))
    .catch((error: unknown) => diag.error(`The span of ${call.name} could not be ended.`, error));
  return span;
}

function end(
  span: Span,
  { outcome, result }: Awaited<ToolCall['answer']>,
  { recordResults }: TracingOptions,
): void {
  const text = recordResults === true && span.isRecording() ? textOf(result.content) : undefined;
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
