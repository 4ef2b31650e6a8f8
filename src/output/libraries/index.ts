export { isLazyRelation, loadedKeyOf, parseStorageKey } from './typeorm';
