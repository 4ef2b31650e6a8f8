import type { HttpException } from '@nestjs/common';
import { isToolError, ToolError } from '../../core/errors';
import { isRecord } from '../../core/json';
import { messageOf } from '../../core/text';
import { nestCommon } from './nest';
import type { ToolHostModuleOptions } from './options';

/** Options under which a 4xx `HttpException` is shown, and any other error is masked and logged. */
export function withNestErrors(options: ToolHostModuleOptions): ToolHostModuleOptions {
  const logger = new (nestCommon().Logger)('ToolHost');
  return {
    ...options,
    maskErrors: options.maskErrors ?? true,
    async onError(error, ctx) {
      const shown = isClientError(error) ? new ToolError(bodyOf(error)) : undefined;
      if (!shown) {
        const what = `${ctx.toolName} (${ctx.toolUseId}) failed: ${messageOf(error)}`;
        logger.error(what, (error as Error | null | undefined)?.stack);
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
function bodyOf(error: HttpException): string {
  const body = error.getResponse();
  const message = isRecord(body) ? (body.message ?? body) : body;
  return [message]
    .flat()
    .map((part: unknown) => (typeof part === 'string' ? part : JSON.stringify(part)))
    .join('\n');
}
