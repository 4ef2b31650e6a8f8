export { decoderFor, JSON_TYPE } from './content-type';
export { parseExactly, wouldBeRounded } from './exact-json';
export { filterJsonIn, mayHoldJson, startsAsJson } from './json-in-text';
