import { STATUS_CODES } from 'node:http';
import type { HttpException } from '@nestjs/common';
import type { HostOptions, ToolContext } from '../../core';
import { describeError, isRecord, isToolError, messageOf, ToolError, warn } from '../../core';
import { activeGroups, Serialiser } from '../../internal';
import { nestCommon } from './nest';

// This only limits the work. The tool's own cap is applied to the message afterwards.
const MAX_BODY_CHARS = 1_000_000;

/** Adds Nest's error handling: Claude sees a 4xx `HttpException`, and any other error is masked and logged. */
export function withNestErrors(options: HostOptions): HostOptions {
  const logger = new (nestCommon().Logger)('ToolHost');
  const serialiser = new Serialiser(options);
  const { maskErrors = true } = options;

  // A body may hold an entity, so it is converted as a result is.
  async function asJson(body: unknown, context: unknown): Promise<unknown> {
    if (body instanceof Error) return describeError(body);
    const text = await serialiser.content(
      { body },
      {
        maxChars: MAX_BODY_CHARS,
        returns: undefined,
        groups: () => activeGroups(options, context),
        textOnly: true,
        maskErrors,
      },
    );
    return (JSON.parse(text as string) as { body?: unknown }).body;
  }

  function log(error: unknown, { toolName, toolUseId }: ToolContext): void {
    const what = `${toolName} (${toolUseId}) failed`;
    const toNestLogger = (): void =>
      logger.error(`${what}: ${messageOf(error)}`, (error as Error | null | undefined)?.stack);
    warn({ onWarning: options.onWarning ?? toNestLogger }, 'ERROR_HIDDEN', `${what}.`, error);
  }

  return {
    ...options,
    maskErrors,
    async onError(error, ctx) {
      let shown: ToolError | undefined;
      try {
        if (!isClientError(error)) log(error, ctx);
        else {
          const body = await asJson(error.getResponse(), ctx.context);
          // With the cause, a driver's message that the body quotes is found and removed.
          shown = new ToolError(textOf(body), { cause: error });
        }
      } catch (failure) {
        log(failure, ctx);
      }
      const instead: unknown = await options.onError?.(error, ctx);
      return isToolError(instead) ? instead : shown;
    },
  };
}

function isClientError(error: unknown): error is HttpException {
  const status = error instanceof nestCommon().HttpException ? error.getStatus() : 0;
  return status >= 400 && status < 500;
}

// The messages, one a line, and then the fields that the app added, such as a list of `errors`.
function textOf(body: unknown): string {
  if (!isRecord(body) || !body.message) return linesOf(body);
  const { message, statusCode: _, ...added } = body;
  // Nest's own exceptions put the name of the status here.
  if (Object.values(STATUS_CODES).includes(added.error as string)) delete added.error;
  return linesOf(Object.keys(added).length > 0 ? [message, added].flat() : message);
}

function linesOf(parts: unknown): string {
  return [parts]
    .flat()
    .map((part: unknown) => (typeof part === 'string' ? part : JSON.stringify(part)))
    .join('\n');
}
