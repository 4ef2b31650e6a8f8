import type { HttpException } from '@nestjs/common';
import type { ToolContext } from '../../core';
import { isRecord, isToolError, messageOf, ToolError } from '../../core';
import { Serialiser } from '../../internal';
import { nestCommon } from './nest';
import type { ToolHostModuleOptions } from './options';

// Only a bound on the work. The tool's own cap is applied to the message afterwards.
const MAX_BODY_CHARS = 1_000_000;

/** Options under which a 4xx `HttpException` is shown, and any other error is masked and logged. */
export function withNestErrors(options: ToolHostModuleOptions): ToolHostModuleOptions {
  const logger = new (nestCommon().Logger)('ToolHost');
  const serialiser = new Serialiser();

  // A body may hold an entity, so it is converted as a result is.
  function asJson(body: unknown, context: unknown): unknown {
    const text = serialiser.content(
      { body },
      {
        maxChars: MAX_BODY_CHARS,
        returns: undefined,
        groups: () => options.resultGroups?.(context) ?? [],
        textOnly: true,
      },
    );
    return (JSON.parse(text as string) as { body?: unknown }).body;
  }

  function log(error: unknown, { toolName, toolUseId }: ToolContext): void {
    const what = `${toolName} (${toolUseId}) failed: ${messageOf(error)}`;
    logger.error(what, (error as Error | null | undefined)?.stack);
  }

  return {
    ...options,
    maskErrors: options.maskErrors ?? true,
    async onError(error, ctx) {
      let shown: ToolError | undefined;
      try {
        if (!isClientError(error)) log(error, ctx);
        else shown = new ToolError(textOf(asJson(error.getResponse(), ctx.context)));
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

// `message` alone would lose a list of validation errors, and a body of the app's own making.
function textOf(body: unknown): string {
  const message = isRecord(body) ? (body.message ?? body) : body;
  return [message]
    .flat()
    .map((part: unknown) => (typeof part === 'string' ? part : JSON.stringify(part)))
    .join('\n');
}
