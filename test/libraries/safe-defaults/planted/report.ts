import type { Case } from './cases';

/** The ways in which a result can leave a host. */
export const PATH_NAMES = [
  'dispatch',
  'run',
  'a background method in a run',
  'resume with results',
  'Conversations',
  'a background method in a conversation',
  'complete',
  'chatHandler',
  'chatHandler, with a late result',
  'a Nest route',
  'the MCP server',
  'aiTools',
  "the SDK's runner",
] as const;

/** One of {@link PATH_NAMES}. */
export type PathName = (typeof PATH_NAMES)[number];

/** A case, and which of its texts were found where. */
export interface Finding extends Omit<Case, 'value'> {
  inValue: string[];
  /** By path, and then by place. */
  found: Record<PathName, Record<string, string[]>>;
}
