export { capText } from './cap';
export { blockOrData, Content } from './content';
export type { ResultBlock } from './content';
export { activeGroups } from './groups';
export { isObservable, lastValueOf } from './libraries';
export { credentialPattern, declaredNames, isDto, isEveryday, setOrigin } from './policy';
export { Serialiser } from './serialiser';
export type { ResultSettings } from './serialiser';
export { decoderFor, parseExactly } from './text';
