// The one module through which the integrations, the CLI and the test kit reach past the public API.
// It is not an entry point, so it may change in any release.
export { HostRuntime, isAudited, principalIfAny, principalOf, unrecordedApproval } from './call';
export { askClaude } from './claude';
export {
  checkHostOf,
  hostOfChat,
  isConversations,
  MAX_ID_CHARS,
  needsPrincipal,
} from './conversations';
export { readBrief, readPart } from './conversations';
// Not through the folder's index, or `toolhost` itself would load it.
export { readAsOperator } from './conversations/transcript/for-operators';
export type { AuditedMessage, AuditedPage } from './conversations/transcript/for-operators';
export type { NotInferred } from './core';
export {
  isClient,
  isToolHost,
  outputPort,
  OwnerMissingError,
  RUNTIME,
  runTools,
  runtimeOf,
  WHEN_COMPLETE,
} from './host';
export type { LongRunOptions, OptionalUnlessContext } from './host';
export {
  asStandardSchema,
  BOOLEAN_TEXTS,
  buildRouteInput,
  fromJsonSchema,
  isStandardSchema,
  mapSubschemas,
  parsedInput,
  resolveRef,
} from './input';
export type { PipeRules, RoutePart } from './input';
export {
  bothEnable,
  classOfType,
  classView,
  controllerDeclarations,
  fieldDeclarations,
  findDescriptor,
  inputDeclarations,
  lineage,
  NO_GROUP,
  mergeFields,
  ownRecord,
  toolDeclarations,
} from './metadata';
export type { AnyToolOptions, FieldDeclaration, ToolDeclaration } from './metadata';
export {
  activeGroups,
  declaredNames,
  decoderFor,
  isEveryday,
  JSON_TYPE,
  parseExactly,
  Serialiser,
  setOrigin,
} from './output';
export type { ResultBlock, ResultSettings } from './output';
export { checkPeers } from './peers';
export { isAutomatic, overflowOf, WAIT_TOOL, withDefaults, withoutCacheMarks } from './run';
export {
  checkToolOptions,
  customSource,
  definitionOf,
  eitherNeedsApproval,
  prototypeOf,
  TOOL_NAME,
  TOOL_OPTIONS,
  toolsOf,
  unknownToolMessage,
} from './tools';
export type { BuildContext, RegisteredTool, ToolSource } from './tools';
