import { apiError, brokenStream, fakeClaude, reply } from 'toolhost/testing';
import type { Connect } from './direct-api';
import { TOO_LONG } from './model';

/** The API behind the real SDK client. `fakeClaude` checks each request and its signatures. */
export const sdkApi: Connect = (model, facts) => {
  const claude = fakeClaude((request) => {
    const answer = model.answer(request);
    if ('message' in answer) {
      const message = { ...reply(), ...answer.message };
      if (!answer.breaks) return message;
      return request.stream ? brokenStream(message) : apiError(500);
    }
    if (answer.status !== 400) return apiError(answer.status);
    const error = { type: 'invalid_request_error', message: answer.error, details: answer.details };
    return Response.json({ type: 'error', error }, { status: 400 });
  });
  return {
    canStream: true,
    send: (body, options) =>
      claude.client.messages.create(body, options).catch((error) => {
        const isPlanned = error.message.includes(TOO_LONG) || error.message.includes('Scripted');
        facts.require(error.status !== 400 || isPlanned, `A request was refused: ${error.message}`);
        throw error;
      }),
  };
};
