/** Builders of request bodies. They are loosely typed, since most tests need an invalid one. */

export const question = {
  model: 'claude-sonnet-5-6',
  max_tokens: 100,
  messages: [{ role: 'user' as const, content: 'Hi' }],
};

export const request = (fields: object) => ({ ...question, ...fields });
export const chat = (...messages: unknown[]) => request({ messages });
export const user = (...content: unknown[]) => ({ role: 'user', content });
export const assistant = (...content: unknown[]) => ({ role: 'assistant', content });
export const text = (value: unknown, fields = {}) => ({ type: 'text', text: value, ...fields });
export const hi = user(text('Hi'));

export const call = (id: string, fields = {}) => ({
  type: 'tool_use',
  id,
  name: 'add',
  input: {},
  ...fields,
});

export const result = (id: string, fields = {}) => ({
  type: 'tool_result',
  tool_use_id: id,
  content: 'ok',
  ...fields,
});

export const tool = (fields = {}) => ({ name: 'add', input_schema: { type: 'object' }, ...fields });
export const withTools = (...tools: unknown[]) => request({ tools });

/** The start of a PNG: as much as shows its type and size. */
export function png(width: number, height: number, totalBytes = 33) {
  const bytes = Buffer.alloc(totalBytes);
  bytes.write('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'latin1');
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  return bytes.toString('base64');
}

export const image = (data = png(1, 1), media_type = 'image/png') => ({
  type: 'image',
  source: { type: 'base64', media_type, data },
});
