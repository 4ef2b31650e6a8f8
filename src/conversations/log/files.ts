import { isRecord } from '../../core';
import type { Block, Call, JsonObject, LoopState } from '../../core';

/** An image or a document. In a record, its `source` only names the entry that has the bytes. */
export interface FileBlock extends Block {
  source:
    | { type: 'base64'; media_type: string; data: string }
    | { type: 'stored'; media_type: string; key: string; chars: number };
}

type Change = (file: FileBlock) => FileBlock;

/** A message or a result with each file replaced by what `change` gives. Unchanged parts keep their identity. */
export function mapFiles<T extends object>(holder: T, change: Change): T {
  const { type, role, content, source } = holder as JsonObject;
  if (type === 'image' || type === 'document') {
    if (!isRecord(source)) return holder;
    if (source.type === 'base64' || source.type === 'stored')
      return change(holder as FileBlock) as T;
    return withKey(holder, 'source', mapFiles(source, change));
  }
  if (role === 'assistant' || !Array.isArray(content)) return holder;
  return withKey(
    holder,
    'content',
    mapList(content as object[], (one) => mapFiles(one, change)),
  );
}

/** The same for every message and result of a state. */
export function mapStateFiles(state: LoopState, change: Change): LoopState {
  const inMessage = <T extends object>(message: T): T => mapFiles(message, change);
  const inCall = (call: Call): Call =>
    call.stage === 'answered' ? withKey(call, 'result', inMessage(call.result)) : call;
  return {
    ...state,
    messages: mapList(state.messages, inMessage),
    queued: state.queued?.map(inMessage),
    calls: state.calls.map(inCall),
    background: state.background?.map((calls) => calls.map(inCall)),
    interrupted: state.interrupted?.map(inCall),
  };
}

/** The keys of the entries that hold the files which `map` visits. */
export function fileKeys(map: (change: Change) => unknown): string[] {
  const keys = new Set<string>();
  map((file) => {
    if (file.source.type === 'stored') keys.add(file.source.key);
    return file;
  });
  return [...keys];
}

/** A file with its bytes, if `texts` has them. */
export function withBytes(file: FileBlock, texts: ReadonlyMap<string, string>): FileBlock {
  const { source } = file;
  const data = source.type === 'stored' ? texts.get(source.key) : undefined;
  if (data === undefined) return file;
  return { ...file, source: { type: 'base64', media_type: source.media_type, data } };
}

function withKey<T extends object>(holder: T, key: string, value: unknown): T {
  return (holder as JsonObject)[key] === value ? holder : { ...holder, [key]: value };
}

function mapList<T>(items: readonly T[], change: (item: T) => T): readonly T[] {
  const changed = items.map(change);
  return changed.every((item, at) => item === items[at]) ? items : changed;
}
