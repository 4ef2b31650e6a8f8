/** A block of the history that requests carry only a note for. */
export interface OmittedBlock {
  /** The index of its message. */
  at: number;
  block: number;
  /** Only the file at this index in the result is left out. */
  inner?: number;
  /** So many characters of the result stay. */
  keep?: number;
  why: 'rejected' | 'size';
}

/** The messages from the index `from` up to `to`, which requests carry only a note for. */
export interface OmittedTurns {
  from: number;
  to: number;
  why: OmittedBlock['why'] | 'refusal';
  /** It tells of their calls. It is stored, since a later signature binds its exact words. */
  note: string;
  /** The note is sent without its calls' results, or without their inputs too. */
  withholds?: 'results' | 'inputs';
}

/** Something that Claude no longer sees. A path or an index is into the state's `messages`. */
export type LeftOut =
  | { kind: 'file' | 'result' | 'text'; path: string }
  | { kind: 'messages'; from: number; to: number }
  // `history` is all the earlier messages, of which Claude has a summary.
  | { kind: 'history' | 'thinking' | 'container' };

/** Claude no longer sees a part of the conversation, which could not have gone on with it. */
export interface RecoveryEvent {
  type: 'recovery';
  cause: OmittedTurns['why'];
  leftOut: LeftOut[];
  /** The same in one sentence, which a page may show. */
  description: string;
  /** The API's own words, if it gave an error. */
  reason?: string;
}
