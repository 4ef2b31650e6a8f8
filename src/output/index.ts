export { capText } from './cap';
export { blockOrData, Content } from './content/content';
export type { ResultBlock } from './content/media';
export { activeGroups } from './groups';
export { isObservable, lastValueOf } from './libraries';
export { credentialPattern, declaredNames, isDto, isEveryday, setOrigin } from './policy';
export { Serialiser } from './serialiser';
export type { ResultSettings } from './serialiser';
export { decoderFor, JSON_TYPE, parseExactly } from './text';
