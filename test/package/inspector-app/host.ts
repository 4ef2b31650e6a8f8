export { host as default } from './shop';
