import type { LoopState } from '../../core';
import { omittedFiles } from '../../run';
import type { ConversationStore, Entry } from '../storage/store';
import { lookUp } from './entries';
import { fileKeys, mapStateFiles, withBytes } from './files';
import type { FileBlock } from './files';
import { damaged } from './records';

// Below this, the key is not much shorter than the file.
const MIN_FILE_CHARS = 500;
const BASE64 = /^[\w+/=\s-]*$/;

/**
 * Keeps a conversation's files and tool lists beside its log, each under a hash of its text. So a record
 * or a snapshot never repeats one, and a turn reads only the files that it will send.
 */
export class LargeValues {
  /** The key of each tool list and each file's text that this turn has seen. */
  private readonly keys = new Map<unknown, string>();

  constructor(
    private readonly store: ConversationStore,
    private readonly conversationId: string,
  ) {}

  /** A stored state with its tools, and with the files that Claude still sees. */
  async load(state: LoopState): Promise<{ state: LoopState; keys: string[] }> {
    const unsent = new Set(omittedFiles(state));
    const files = fileKeys((add) =>
      mapStateFiles(state, (file) => (unsent.has(file) ? file : add(file))),
    );
    const { toolsKey, ...params } = state.params;
    const keys = typeof toolsKey === 'string' ? [toolsKey, ...files] : files;
    const texts = await lookUp(this.store, this.conversationId, keys);
    for (const key of files) if (texts.has(key)) this.keys.set(texts.get(key), key);
    if (typeof toolsKey === 'string') {
      if (!texts.has(toolsKey)) throw damaged('its list of tools is missing');
      params.tools = JSON.parse(texts.get(toolsKey) as string);
      this.keys.set(params.tools, toolsKey);
    }
    const whole = mapStateFiles(state, (file) => withBytes(file, texts));
    return { state: { ...whole, params }, keys: [...texts.keys()] };
  }

  /** A state with keys in place of its tools and files, and the entries for those that `isStored` lacks. */
  split(
    state: LoopState,
    isStored: (key: string) => boolean,
  ): { state: LoopState; entries: Entry[] } {
    const added = new Map<string, string>();
    const keyOf = (kind: string, value: unknown, textOf: () => string): string => {
      const key = this.keys.get(value) ?? `${kind}:${hashOf(textOf())}`;
      this.keys.set(value, key);
      if (!isStored(key)) added.set(key, textOf());
      return key;
    };
    const withoutBytes = (file: FileBlock): FileBlock => {
      if (file.source.type !== 'base64') return file;
      const { data, media_type: mediaType } = file.source;
      // Other text may hold what a store cannot, and stays in the record's JSON.
      if (!this.keys.has(data) && !(data?.length >= MIN_FILE_CHARS && BASE64.test(data)))
        return file;
      const key = keyOf('file', data, () => data);
      return {
        ...file,
        source: { type: 'stored', media_type: mediaType, key, chars: data.length },
      };
    };
    const { tools, ...params } = state.params;
    if (tools) params.toolsKey = keyOf('tools', tools, () => JSON.stringify(tools));
    const small = { ...mapStateFiles(state, withoutBytes), params };
    return { state: small, entries: [...added].map(([key, text]) => ({ key, text })) };
  }
}

function hashOf(text: string): string {
  return process.getBuiltinModule('node:crypto').hash('sha256', text, 'base64url');
}
