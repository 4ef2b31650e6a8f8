export { decoderFor } from './charset';
export { parseExactly, wouldBeRounded } from './exact-json';
export { filterJsonIn, mayHoldJson, startsAsJson } from './json-in-text';
