export { writeJson } from './json-writer';
